"""A table's text to measurements in SI units, with the provider's flags and what was unreadable."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from wavelens.buoy.flags import COMMON_CODES, verdict_of
from wavelens.buoy.names import Heading
from wavelens.buoy.record import MEASURES, BuoyRecord, ContentError, excerpt, tidy_rows
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.stations import choose_station
from wavelens.buoy.text.cells import once_per_value, says_missing, to_numbers
from wavelens.buoy.text.table import Table, flag_names
from wavelens.buoy.text.time_columns import read_times
from wavelens.common.qartod import FAIL, PASS

_MISSING_CODES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999)
_LONGEST_S = 86_400
_TRUE = ("true", "yes", "y", "t", "1", "1.0")
_POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
_COMPASS = {point: 22.5 * step for step, point in enumerate(_POINTS.split())}


def to_record(
    table: Table, settings: BuoySettings, flag_codes: Mapping[float, int] = COMMON_CODES
) -> BuoyRecord:
    """Parse a table's times and measurements. `flag_codes` maps its flags to QARTOD's."""
    names = table.cells[table.positions("station")].mask(table.ragged, "", axis="index")
    keep, station = choose_station(names, settings)
    table = table.only(keep | table.ragged)

    times = read_times(table, settings)
    sources = {name: _source(table, name) for name in MEASURES if table.positions(name)}
    found = pd.DataFrame({"time": times["utc"]})
    for name, at in sources.items():
        found[name] = _measure(table.cells[at], table.headings[at], settings)
        if name != "hs" and (flags := _own_flags(table, at)):
            found[name] = found[name].mask(_verdicts(table.cells[flags[0]], flag_codes) == FAIL)
    for mark in ("simulated", "modelled"):
        if (cells := table.column(mark)) is not None:
            found[mark] = cells.str.lower().isin(_TRUE)
    if (cells := table.column("middle_s")) is not None:
        found["middle_s"] = to_numbers(cells).clip(-_LONGEST_S, _LONGEST_S).fillna(0)
    if (own := _own_quality(table)) is not None:
        rows = tidy_rows(found.join(own))
    else:
        rows = tidy_rows(found, _provider_verdict(table, sources["hs"], flag_codes))
    loss = _lost_rows(table, sources["hs"], times) or _lost_values(table, sources, found)
    return BuoyRecord(rows, station, loss)


def _source(table: Table, quantity: str) -> int:
    """The best-named column of a quantity, passing over any that holds nothing."""
    positions = table.positions(quantity)
    if len(positions) == 1:
        return positions[0]
    positions = [at for at in positions if (to_numbers(table.cells[at]) > 0).any()] or positions
    best, *others = (table.headings[at] for at in positions)
    # Heights that differ in their unit are one buoy's; others may be two buoys'.
    rivals = (h for h in others if h.rank == best.rank and h.factor() == best.factor())
    if quantity == "hs" and any(rivals):
        raise ContentError(
            f"it has more than one column like {excerpt(best.text)}",
            "Keep one, or name it with buoy.height_column in params.yaml",
        )
    return positions[0]


def _measure(cells: pd.Series, heading: Heading, settings: BuoySettings) -> pd.Series:
    numbers = to_numbers(cells)
    values = numbers * heading.factor(settings.height_unit)
    if heading.quantity == "hs":
        # 99 m is a code for "missing", but 99 cm is a height.
        return values.mask((numbers.isin(_MISSING_CODES) & (values > 30)) | (numbers > 1e6))
    if heading.quantity in ("direction", "wind_direction"):
        return values.fillna(_from_compass(cells))
    return values


@once_per_value
def _from_compass(cells: pd.Series) -> pd.Series:
    return cells.str.upper().map(_COMPASS).astype("float64")


def _own_quality(table: Table) -> pd.DataFrame | None:
    """The `quality` and `reason` of a table that `wavelens labels` wrote."""
    reason = table.column("reason")
    flags = [at for at in table.positions("flag") if table.headings[at].key == "quality"]
    if reason is None or not flags:
        return None
    quality = _verdicts(table.cells[flags[0]], COMMON_CODES)
    reason = reason.mask(reason == "", "marked so in the file").mask(quality == PASS, "")
    return pd.DataFrame({"quality": quality, "reason": reason})


def _own_flags(table: Table, measure: int) -> list[int]:
    names = flag_names(table.headings[measure])
    return [at for at in table.cells if table.headings[at].key in names]


def _provider_verdict(table: Table, height: int, codes: Mapping[float, int]) -> pd.Series | int:
    flags = _own_flags(table, height) or table.positions("flag")
    return _verdicts(table.cells[flags[0]], codes) if flags else PASS


def _verdicts(cells: pd.Series, codes: Mapping[float, int]) -> pd.Series:
    @once_per_value
    def judge(flags: pd.Series) -> pd.Series:
        return to_numbers(flags).map(codes).fillna(flags.map(verdict_of)).astype("int64")

    return judge(cells)


def _lost_rows(table: Table, height: int, times: pd.DataFrame) -> ContentError | None:
    """Tell of the rows that could not be read, by the first of them."""
    heights = table.cells[height]
    measured = ~says_missing(heights)
    garbled = measured & ~np.isfinite(to_numbers(heights))
    lost = table.ragged | garbled | (measured & times["utc"].isna())
    if not lost.any():
        return None
    row = lost.idxmax()
    written = excerpt(times.loc[row, "written"])
    remedy = "Mend or delete them"
    if table.ragged[row]:
        trouble = "has too few or too many cells"
        remedy += ", or fetch the file again if it was cut short"
    elif garbled[row]:
        trouble = f"has the height {excerpt(heights[row])}, which is not a number"
    elif pd.isna(times.loc[row, "reading"]):
        trouble = f"has the time {written}, which is not a time like 2024-01-31 06:00"
        remedy += ", or give their spelling as buoy.time_format, such as %d.%m.%Y %H:%M"
    else:
        trouble = f"has the time {written}, which daylight saving skips or repeats"
        remedy = "If the logger keeps standard time, give --timezone or buoy.timezone as an offset"
    count = f"{lost.sum()} of {len(lost)} rows cannot be read"
    return ContentError(f"{count}: {table.row_word} {row} {trouble}", remedy)


def _lost_values(
    table: Table, sources: Mapping[str, int], found: pd.DataFrame
) -> ContentError | None:
    """Tell of a period, direction or wind that has digits and yet is no number."""
    for name, at in sources.items():
        unread = table.cells[at][found[name].isna()]
        unread = unread[to_numbers(unread).isna() & unread.str.contains("[1-9]")]
        if len(unread):
            return ContentError(
                f"{excerpt(table.headings[at].text)} is left unknown in {len(unread)} of its rows: "
                f"{table.row_word} {unread.index[0]} has {excerpt(unread.iloc[0])}",
                "Write plain numbers, with the unit in the header",
            )
    return None
