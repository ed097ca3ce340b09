"""Tables with a row per sequence."""

from collections.abc import Iterable

import pandas as pd

from wavelens.errors import Fault
from wavelens.radar.extraction import Record


def record_table(records: Iterable[Record]) -> pd.DataFrame:
    table = pd.DataFrame(records)
    milliseconds = table.time_ms if len(table) else pd.Series([], dtype=float)
    return table.assign(time=pd.to_datetime(milliseconds, unit="ms", utc=True).dt.as_unit("ms"))


def without_repeats(table: pd.DataFrame) -> tuple[pd.DataFrame, list[Fault]]:
    """One sequence per time and place: the first."""
    sequence = [table.time, table.zone, table.east_m.round(), table.north_m.round()]
    groups = table.groupby(sequence, dropna=False).file
    repeats, first = groups.cumcount() > 0, groups.transform("first")
    faults = list(map(repeat_fault, table.file[repeats], first[repeats]))
    return table[~repeats], faults


def repeat_fault(file: str, original: str) -> Fault:
    return Fault(file, f"it has the same time and zone as {original}", "Remove one of the two")
