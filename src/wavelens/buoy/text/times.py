"""Times in tables, as UTC. A zone comes from the cell, the header or the user, in that order."""

from datetime import tzinfo

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wavelens.buoy.record import ContentError, excerpt
from wavelens.buoy.settings import DateOrder, fixed_zone
from wavelens.buoy.text.cells import once_per_value, to_numbers
from wavelens.buoy.text.dates import parse_dates, plausible

_ODD_SPACES = "[\n\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_STAMP = r"^(?P<date>.*?)(?:[Tt_ ,]+(?P<clock>[0-9]{1,2}[:h][0-9]{2}.*))?$"
_CLOCK = (
    r"(?i)^(?P<hour>[01]?[0-9]|2[0-4])[:h](?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:[.,][0-9]+)?))?\s*(?:(?P<half>[ap])\.?m\.?)?\s*"
    r"(?P<zone>[a-z]{0,5} ?(?:[+-][0-9:]{1,5})?)$"
)
_COMPACT = r"^((?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9])[Tt_ ]?([0-2][0-9])"
_SPACED = r"^[0-9]{4}(?: +[0-9]{2}){3,5}$"
_SPREADSHEET_DAY_OF_1970 = 25_569


def parse_stamps(cells: pd.Series, order: DateOrder | None) -> tuple[pd.Series, pd.Series]:
    """Clock readings (NaT where unreadable), and each one's offset from UTC (NaT where unsaid)."""
    sample = cells[cells != ""].head(100)
    if sample.str.match(_SPACED).mean() > 0.9:
        cells, sample = cells.str.replace(" ", ""), sample.str.replace(" ", "")
    if sample.str.match(_COMPACT).mean() > 0.9:
        cells = _punctuate(cells)
    elif to_numbers(sample).notna().mean() > 0.5:
        return _counted(to_numbers(cells))
    parts = pc.extract_regex(pa.array(cells.str.replace(_ODD_SPACES, " ", regex=True)), _STAMP)
    date, clock = (pd.Series(part, dtype="str").set_axis(cells.index) for part in parts.flatten())
    if (clock == "").all() and parse_dates(date, order).notna().any():
        raise ContentError(
            f"dates such as {excerpt(sample.iloc[0])} have no time of day",
            "Export the times as well, like 2024-01-31 06:00",
        )
    # Spreadsheets leave the clock off at midnight.
    return parse_dates_and_clocks(date, clock.mask(clock == "", "00:00"), order)


def parse_spelt(cells: pd.Series, spelling: str) -> tuple[pd.Series, pd.Series]:
    """Clock readings and their offsets from UTC, by the user's own strptime format."""
    zoned = "%z" in spelling.lower()
    times = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True).dt.tz_localize(None)
    return plausible(times), _seconds(pd.Series(0 if zoned else None, cells.index, "float64"))


def parse_dates_and_clocks(
    dates: pd.Series, clocks: pd.Series, order: DateOrder | None
) -> tuple[pd.Series, pd.Series]:
    """Clock readings and their offsets from UTC, from a column of dates and one of clocks."""
    parsed = _parse_clocks(clocks)
    return parse_dates(dates, order) + parsed["since_midnight"], parsed["offset"]


def to_utc(readings: pd.Series, offsets: pd.Series, zone: tzinfo | None) -> pd.Series:
    """UTC times; NaT also where daylight saving skips a reading or leaves it in doubt."""
    times = (readings - offsets).dt.tz_localize("UTC")
    local = readings[offsets.isna()].dropna()
    if local.empty:
        return times
    if zone is None:
        raise ContentError(
            f"its times, such as {local.iloc[0]}, carry no time zone",
            "Give it with --timezone or buoy.timezone in params.yaml, "
            "such as UTC, +10:00 or Australia/Brisbane",
        )
    if local.iloc[0] > local.iloc[-1]:
        local = local[::-1]  # the order of the rows tells which of a repeated hour came first
    try:
        placed = local.dt.tz_localize(zone, ambiguous="infer", nonexistent="NaT")
    except ValueError:
        placed = local.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    return times.fillna(placed.dt.tz_convert("UTC"))


def _punctuate(cells: pd.Series) -> pd.Series:
    """2024013106, 202401310600 and 20240131T060000Z with the colons that they leave out."""
    cells = cells.str.replace(_COMPACT + "$", r"\1 \2:00", regex=True)
    cells = cells.str.replace(_COMPACT + ":?([0-9]{2})", r"\1 \2:\3", regex=True)
    return cells.str.replace(r"( [0-9]{2}:[0-9]{2})([0-9]{2})", r"\1:\2", regex=True)


def _counted(numbers: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Unix seconds or milliseconds, which are UTC, or a spreadsheet's days, which name no zone."""
    # From 1980 to 2096 the three counts do not overlap.
    unix = numbers.where(numbers.between(3e8, 4e9))
    unix = unix.fillna(numbers.where(numbers.between(3e11, 4e12)) / 1000)
    days = numbers.where(numbers.between(29_000, 72_000)) - _SPREADSHEET_DAY_OF_1970
    return pd.Timestamp("1970-01-01") + _seconds(unix.fillna(days * 86_400)), _seconds(unix * 0)


@once_per_value
def _parse_clocks(cells: pd.Series) -> pd.DataFrame:
    parts = cells.str.extract(_CLOCK).fillna("")
    hour, minute, second = (to_numbers(parts[name]) for name in ("hour", "minute", "second"))
    half = parts["half"].str.lower()
    hour = hour.mask(half != "", hour % 12 + 12 * (half == "p"))
    zones = {text: fixed_zone(text.strip()) for text in parts["zone"].unique()}
    offsets = {text: zone.utcoffset(None).total_seconds() for text, zone in zones.items() if zone}
    offset = parts["zone"].map(offsets).astype("float64")
    hour = hour.mask(offset.isna() & parts["zone"].str.contains("[+-]"))
    since_midnight = _seconds(hour * 3600 + minute * 60 + second.fillna(0))
    return pd.DataFrame({"since_midnight": since_midnight, "offset": _seconds(offset)})


def _seconds(numbers: pd.Series) -> pd.Series:
    microseconds = (numbers.to_numpy("float64") * 1e6).round()
    return pd.Series(microseconds.astype("timedelta64[us]"), index=numbers.index)
