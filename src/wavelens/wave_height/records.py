"""Records as the rows of tables, one for each sequence."""

from collections.abc import Iterable, Iterator

import pandas as pd

from wavelens.errors import Fault
from wavelens.radar.extraction import Record

PLACE = ["zone", "east_m", "north_m"]


def record_table(records: Iterable[Record]) -> pd.DataFrame:
    table = pd.DataFrame(records)
    milliseconds = table.time_ms if len(table) else pd.Series([], dtype=float)
    return table.assign(time=pd.to_datetime(milliseconds, unit="ms", utc=True).dt.as_unit("ms"))


def without_arrays(record: Record) -> Record:
    return {name: value for name, value in record.items() if not isinstance(value, bytes)}


def place_of(record: Record) -> tuple[int, ...]:
    return tuple(round(record[name]) for name in PLACE)


def without_repeats(records: Iterable[Record], faults: list[Fault]) -> Iterator[Record]:
    """One sequence per time and place: the first."""
    originals: dict[tuple[int, ...], str] = {}
    for record in records:
        sequence = record["time_ms"], *place_of(record)
        if original := originals.get(sequence):
            cause = f"it has the same time and zone as {original}"
            faults.append(Fault(record["file"], cause, "Remove one of the two"))
        else:
            originals[sequence] = record["file"]
            yield record
