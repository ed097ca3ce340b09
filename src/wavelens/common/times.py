"""Times as people type them, for the two ends of a period. They are UTC unless they say."""

from datetime import UTC, date, datetime, time


def period_start(moment: date | str) -> datetime:
    """A bare date stands for that day's first instant."""
    return _instant(moment, time.min)


def period_end(moment: date | str) -> datetime:
    """A bare date includes that whole day."""
    return _instant(moment, time.max)


def milliseconds(moment: datetime) -> int:
    """Since 1970, rounded down."""
    return int(moment.replace(microsecond=0).timestamp()) * 1000 + moment.microsecond // 1000


def _instant(moment: date | str, time_of_bare_date: time) -> datetime:
    if isinstance(moment, str):
        kind = datetime if len(moment) > len("2024-01-31") else date
        try:
            moment = kind.fromisoformat(moment)
        except ValueError:
            raise ValueError(f"{moment!r} is not a time like 2024-01-31T06:00Z") from None
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time_of_bare_date)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
