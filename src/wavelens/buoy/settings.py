"""The `buoy:` section of params.yaml."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from wavelens.common.times import period_end, period_start

DateOrder = Literal["day-first", "month-first"]
HeightUnit = Literal["m", "cm", "ft"]
Chosen = tuple[tuple[str, str], ...]  # the names that the user gave, each with its quantity

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)
# Only abbreviations with one meaning: BST, CST, EST and IST each have several.
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "AEST": 10, "AEDT": 11, "AWST": 8, "JST": 9, "NZST": 12}


def fixed_zone(text: str) -> timezone | None:
    """The zone of `UTC`, `AEST`, `+10:00` or `UTC-3`; None for any other text."""
    if text.upper() in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[text.upper()]))
    if match := _OFFSET.fullmatch(text):
        sign, hours, minutes = match.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    return None


def _named_zone(name: str) -> tzinfo:
    try:
        return fixed_zone(name) or ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"timezone {name!r} is not known: give a name such as Australia/Brisbane or UTC, "
            "or an offset such as +10:00"
        ) from None


@dataclass(frozen=True, kw_only=True)
class Period:
    """A span in which the buoy is not to be trusted. Both ends count; UTC unless they say."""

    start: datetime | date | str
    end: datetime | date | str
    reason: str = ""

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise ValueError(f"end ({self.end}) must not be before start ({self.start})")

    @property
    def first(self) -> datetime:
        return period_start(self.start)

    @property
    def last(self) -> datetime:
        return period_end(self.end)


@dataclass(frozen=True, kw_only=True)
class BuoySettings:
    """What buoy files leave unsaid. A zone or unit that a file states wins over these."""

    timezone: str | None = None
    station: str | None = None
    date_order: DateOrder | None = None
    time_column: str | None = None  # or those of the date and the clock, with a comma between
    time_format: str | None = None  # as for strptime
    height_column: str | None = None
    height_unit: HeightUnit = "m"
    latitude: float | None = None  # where a model's grid is read
    longitude: float | None = None
    exclude: tuple[Period, ...] = ()

    def __post_init__(self) -> None:
        if self.timezone is not None:
            _named_zone(self.timezone)
        if self.date_order not in (None, "day-first", "month-first"):
            raise ValueError("date_order must be day-first or month-first")
        if self.height_unit not in ("m", "cm", "ft"):
            raise ValueError("height_unit must be m, cm or ft")
        if abs(self.latitude or 0) > 90:
            raise ValueError("latitude must be from -90 to 90")
        if self.time_format is not None and "%" not in self.time_format:
            raise ValueError("time_format must be like %d.%m.%Y %H:%M")

    @property
    def chosen(self) -> Chosen:
        date, _, clock = (self.time_column or "").rpartition(",")
        named = {self.height_column: "hs", date: "date", clock: "time"}
        return tuple((name, quantity) for name, quantity in named.items() if name)

    @property
    def zone(self) -> tzinfo | None:
        return None if self.timezone is None else _named_zone(self.timezone)
