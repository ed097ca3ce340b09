"""The columns that tell a table's time: one of stamps, or a date and a clock, whole or split."""

from collections.abc import Sequence

import pandas as pd

from wavelens.buoy.names import CHOSEN_BY_USER, Heading
from wavelens.buoy.settings import BuoySettings, fixed_zone
from wavelens.buoy.text.cells import once_per_value
from wavelens.buoy.text.table import Table
from wavelens.buoy.text.times import parse_dates_and_clocks, parse_spelt, parse_stamps, to_utc

_DATE_PARTS = ("year", "month", "day")
_CLOCK_PARTS = ("hour", "minute", "second")
_HOLDS_DATE = r"^[0-9]{8}|[0-9a-zA-Z][-/. ]+\w+[-/., ]+[0-9]"
_HOLDS_CLOCK = r"[1-9]0?:|:0?[1-9]|^[0-9]{10}"  # midnight alone may be a spreadsheet's padding


def tells_time(headings: Sequence[Heading]) -> bool:
    quantities = {heading.quantity for heading in headings}
    return bool(quantities & {"time", "date"}) or quantities >= {*_DATE_PARTS, "hour"}


def read_times(table: Table, settings: BuoySettings) -> pd.DataFrame:
    """Each row's time: `written` in the file, as a clock's `reading`, and in `utc`."""
    dates, clocks = _time_positions(table)
    cells = table.cells[[*dates, *clocks]].mask(table.ragged, "", axis="index")
    if settings.time_format:
        first, *rest = (cells[at] for at in cells)
        written = first.str.cat(rest, sep=" ") if rest else first
        readings, offsets = parse_spelt(written, settings.time_format)
    elif clocks:
        date, clock = _date_text(cells[dates]), _clock_text(cells[clocks])
        written = date + " " + clock
        readings, offsets = parse_dates_and_clocks(date, clock, settings.date_order)
    else:
        written = cells[dates[0]]
        readings, offsets = parse_stamps(written, settings.date_order)
    stated = (fixed_zone(note) for at in (*clocks, *dates) for note in table.headings[at].notes)
    utc = to_utc(readings, offsets, next(filter(None, stated), settings.zone))
    return pd.DataFrame({"written": written, "reading": readings, "utc": utc})


def _time_positions(table: Table) -> tuple[list[int], list[int]]:
    """The columns of the date, and those of the clock unless the date's column has it too."""

    def best(quantity: str) -> list[int]:
        notes = {at: table.headings[at].notes for at in table.positions(quantity)}
        return sorted(notes, key=lambda at: not any(map(fixed_zone, notes[at])))[:1]

    def holds(positions: list[int], pattern: str) -> bool:
        return any(table.cells[at].head(100).str.contains(pattern).any() for at in positions)

    chosen = [at for name in ("date", "time") for at in table.positions(name)]
    if chosen := [at for at in chosen if table.headings[at].rank == CHOSEN_BY_USER]:
        return chosen[:1], chosen[1:]
    time, date = best("time"), best("date")
    if holds(time, _HOLDS_DATE):
        return time, []
    if holds(date, _HOLDS_CLOCK):
        return date, []
    date_parts = [at for part in _DATE_PARTS for at in best(part)]
    clock_parts = [at for part in _CLOCK_PARTS for at in best(part)] if best("hour") else []
    dates = date or (date_parts if len(date_parts) == len(_DATE_PARTS) else [])
    clocks = time or clock_parts
    return (dates, clocks) if dates else (time, [])


def _date_text(cells: pd.DataFrame) -> pd.Series:
    first, *rest = (cells[at] for at in cells)
    if not rest:
        return first.str.replace(r"[T ]0?0:00(?::00)?$", "", regex=True)
    month, day = rest
    return _full_years(first) + "-" + _two_digits(month) + "-" + _two_digits(day)


def _clock_text(cells: pd.DataFrame) -> pd.Series:
    clock, *rest = (_two_digits(cells[at]) for at in cells)
    for part in rest:
        clock = clock + ":" + part
    return _with_colons(clock)


@once_per_value
def _two_digits(cells: pd.Series) -> pd.Series:
    cells = cells.str.replace(r"^([0-9]+)[.,]0+$", r"\1", regex=True)
    return cells.str.replace(r"^([0-9])$", r"0\1", regex=True)


@once_per_value
def _full_years(cells: pd.Series) -> pd.Series:
    cells = _two_digits(cells).str.replace(r"^([7-9][0-9])$", r"19\1", regex=True)
    return cells.str.replace(r"^([0-9]{2})$", r"20\1", regex=True)


@once_per_value
def _with_colons(clocks: pd.Series) -> pd.Series:
    """Clocks written h, hhmm or hhmmss. In a column of hhmm, 30 is half past midnight."""
    bare = clocks.str.fullmatch("[0-9]{2,6}")
    if not bare.any():
        return clocks
    longest = clocks[bare].str.len().max()
    digits = clocks.str.zfill(longest + longest % 2).str.ljust(6, "0")
    return clocks.mask(bare, digits.str[:2] + ":" + digits.str[2:4] + ":" + digits.str[4:])
