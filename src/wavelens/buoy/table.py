"""Named columns of text to a record. Every text format ends here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
import pandas as pd

from wavelens.buoy.cells import once_per_value, says_missing, to_numbers
from wavelens.buoy.flags import COMMON_CODES, FLAG_SUFFIXES, verdict_of
from wavelens.buoy.names import Heading
from wavelens.buoy.record import (
    MEASURES,
    PASS,
    ContentError,
    Record,
    excerpt,
    tidy_rows,
)
from wavelens.buoy.settings import BuoySettings, DateOrder, fixed_zone
from wavelens.buoy.stations import choose_station
from wavelens.buoy.times import assemble, parse_stamps, to_utc

_TIME_PARTS = ("year", "month", "day", "hour", "minute", "second")
_MISSING_CODES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999)


@dataclass(frozen=True)
class Conventions:
    """What a provider's format defines, so that its files need not say it."""

    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    flag_codes: Mapping[float, int] = field(default_factory=lambda: COMMON_CODES)


@dataclass(frozen=True)
class Table:
    """Text cells, with columns numbered as `headings` and rows as the file's lines or entries."""

    headings: Sequence[Heading]
    cells: pd.DataFrame
    ragged: pd.Series
    row_word: str = "line"

    def positions(self, quantity: str) -> list[int]:
        """The columns that hold a quantity, best first."""
        found = [at for at in self.cells if self.headings[at].quantity == quantity]
        return sorted(found, key=lambda at: self.headings[at].rank)

    def column(self, quantity: str) -> pd.Series | None:
        return next((self.cells[at] for at in self.positions(quantity)), None)


def useful_positions(headings: Sequence[Heading]) -> list[int]:
    """The columns that `to_record` may look at."""
    flags = {f"{h.key}{end}" for h in headings if h.quantity == "hs" for end in FLAG_SUFFIXES}
    return [at for at, h in enumerate(headings) if h.quantity or h.key in flags]


def tells_time(headings: Sequence[Heading]) -> bool:
    quantities = {heading.quantity for heading in headings}
    return bool(quantities & {"time", "date"}) or quantities >= set(_TIME_PARTS[:4])


def to_record(table: Table, conventions: Conventions, settings: BuoySettings) -> Record:
    names = table.cells.loc[~table.ragged, table.positions("station")]
    keep, station = choose_station(names, settings)
    keep = keep.reindex(table.cells.index, fill_value=True)
    table = Table(table.headings, table.cells[keep], table.ragged[keep], table.row_word)

    readings, times = _times(table, conventions, settings)
    found = pd.DataFrame({"time": times.mask(table.ragged)})
    sources = {name: _fullest(table, name) for name in MEASURES if table.positions(name)}
    for name, at in sources.items():
        found[name] = _measure(table.cells[at], table.headings[at], settings)
    if (simulated := table.column("simulated")) is not None:
        found["simulated"] = simulated.str.lower().isin(["true", "yes", "y", "t", "1", "1.0"])
    if (own := _own_quality(table)) is not None:
        rows = tidy_rows(found.join(own))
    else:
        rows = tidy_rows(found, _provider_verdict(table, sources["hs"], conventions))
    return Record(rows, station, _loss(table, sources["hs"], readings, times))


def _times(
    table: Table, conventions: Conventions, settings: BuoySettings
) -> tuple[pd.Series, pd.Series]:
    """Each row's time as written, and in UTC."""
    used = _time_positions(table)
    headings = [table.headings[at] for at in used]
    cells = table.cells[used].mask(table.ragged, "", axis="index")
    if headings[0].quantity == "year":
        parts = {
            str(h.quantity): to_numbers(cells[at]) for h, at in zip(headings, used, strict=True)
        }
        readings = assemble(pd.DataFrame(parts))
        offsets = pd.Series(pd.NaT, index=readings.index, dtype="timedelta64[us]")
    else:
        stamps = cells[used[0]] if len(used) == 1 else _join(cells[used[0]], cells[used[1]])
        readings, offsets = parse_stamps(stamps, conventions.date_order or settings.date_order)
    stated = [zone for h in headings for note in h.notes if (zone := fixed_zone(note))]
    zone = stated[0] if stated else conventions.zone or settings.zone
    return readings, to_utc(readings, offsets, zone)


def _time_positions(table: Table) -> list[int]:
    """One column of stamps, a date and a clock, or a column for each part."""

    def in_utc_first(quantity: str) -> list[int]:
        notes = {at: table.headings[at].notes for at in table.positions(quantity)}
        return sorted(notes, key=lambda at: not any(map(fixed_zone, notes[at])))

    times, dates = in_utc_first("time"), in_utc_first("date")
    for at in times:
        if table.cells[at].head(100).str.contains(r"[0-9]{5}|[-/. ].+[-/. ].*[0-9][:h]").any():
            return [at]
    clocks = times or table.positions("hour")
    if (
        dates
        and clocks
        and not table.cells[dates[0]].head(100).str.contains(":.[1-9]|[1-9]:").any()
    ):
        return [dates[0], clocks[0]]
    parts = [table.positions(part)[:1] for part in _TIME_PARTS]
    if not dates and all(parts[:4]):
        return [at for part in parts for at in part]
    return (dates or times)[:1]


def _join(dates: pd.Series, clocks: pd.Series) -> pd.Series:
    clocks = clocks.str.replace(r"^([0-9]{1,2})$", r"\1:00", regex=True)
    clocks = clocks.str.replace(r"^([0-9]{1,2})([0-9]{2})$", r"\1:\2", regex=True)
    dates = dates.str.replace(r"[T ]0?0:00(?::00)?$", "", regex=True)
    return dates + " " + clocks.mask(clocks == "", "?")


def _fullest(table: Table, quantity: str) -> int:
    """The best-named column of a quantity, passing over any that holds nothing."""
    positions = table.positions(quantity)
    if len(positions) > 1:
        positions = [at for at in positions if (to_numbers(table.cells[at]) > 0).any()] or positions
    best, *others = (table.headings[at] for at in positions)
    if quantity == "hs" and any(_are_rivals(best, other) for other in others):
        raise ContentError(
            f"it has more than one column like {excerpt(best.text)}",
            "Keep one, or name it with buoy.height_column in params.yaml",
        )
    return positions[0]


def _are_rivals(one: Heading, other: Heading) -> bool:
    """Whether two heights differ in more than their unit, as those of two buoys would."""
    units = BuoySettings()
    return one.rank == other.rank and one.factor(units) == other.factor(units)


def _measure(cells: pd.Series, heading: Heading, settings: BuoySettings) -> pd.Series:
    numbers = to_numbers(cells)
    values = numbers * heading.factor(settings)
    if heading.quantity != "hs":
        return values
    # 99 m is a code for "missing", but 99 cm is a height.
    return values.mask((numbers.isin(_MISSING_CODES) & (values > 30)) | (numbers > 1e6))


def _own_quality(table: Table) -> pd.DataFrame | None:
    """The `quality` and `reason` of a table that `wavelens labels` wrote."""
    reason = table.column("reason")
    flags = [at for at in table.positions("flag") if table.headings[at].key == "quality"]
    if reason is None or not flags:
        return None
    quality = _verdicts(table.cells[flags[0]], COMMON_CODES)
    # The reason goes back into a spreadsheet, where it must not become a formula.
    reason = reason.str.replace(r"^([-=+@])", r"'\1", regex=True)
    reason = reason.mask(reason == "", "marked so in the file").mask(quality == PASS, "")
    return pd.DataFrame({"quality": quality, "reason": reason})


def _provider_verdict(table: Table, height: int, conventions: Conventions) -> pd.Series | int:
    twins = [table.headings[height].key + suffix for suffix in FLAG_SUFFIXES]
    flags = [at for at in table.cells if table.headings[at].key in twins] or table.positions("flag")
    return _verdicts(table.cells[flags[0]], conventions.flag_codes) if flags else PASS


def _verdicts(cells: pd.Series, codes: Mapping[float, int]) -> pd.Series:
    def judge(flags: pd.Series) -> pd.Series:
        return to_numbers(flags).map(codes).fillna(flags.map(verdict_of)).astype("int64")

    return once_per_value(judge)(cells)


def _loss(table: Table, height: int, readings: pd.Series, times: pd.Series) -> ContentError | None:
    """Tell of the rows that could not be read, by the first of them."""
    heights = table.cells[height]
    measured = ~says_missing(heights)
    garbled = measured & ~np.isfinite(to_numbers(heights))
    lost = table.ragged | garbled | (measured & times.isna())
    if not lost.any():
        return None
    row = lost.idxmax()
    stamp = excerpt(" ".join(table.cells.loc[row, _time_positions(table)]))
    remedy = "Mend or delete them"
    if table.ragged[row]:
        trouble = f"does not have the header's {len(table.headings)} cells"
        remedy += ", or fetch the file again if it was cut short"
    elif garbled[row]:
        trouble = f"has the height {excerpt(heights[row])}, which is not a number"
    elif pd.isna(readings[row]):
        trouble = f"has the time {stamp}, which is not like 2024-01-31 06:00"
    else:
        trouble = f"has the time {stamp}, which daylight saving skips or repeats"
        remedy = "If the logger keeps standard time, give --timezone or buoy.timezone as an offset"
    count = f"{lost.sum()} of {len(lost)} rows cannot be read"
    return ContentError(f"{count}: {table.row_word} {row} {trouble}", remedy)
