"""Records as recordings, with their labels, and as the rows of tables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from wavelens.common.arrays import Array
from wavelens.errors import Fault
from wavelens.radar.record import Header, Record

Zones = Sequence[Record]  # the sequences of one recording
Kept = TypeVar("Kept", bound=Header)


@dataclass(frozen=True)
class Labelled:
    """A recording, and what the buoy measured then."""

    zones: Zones
    hs: float
    block: int = 0
    split: str = "train"
    wind_speed: float = math.nan


def by_zone(labelled: Sequence[Labelled], values: Sequence[float] | Array) -> Array:
    """A value for each recording, repeated for each of its zones."""
    return np.repeat(values, np.array([len(each.zones) for each in labelled], int))


def zone_labels(labelled: Sequence[Labelled]) -> Array:
    return by_zone(labelled, [each.hs for each in labelled])


def recordings_of(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Group records that come in order of time into recordings, each a list of zones."""
    for _, zones in groupby(records, attrgetter("time_ms")):
        yield sorted(zones, key=attrgetter("place"))


def header_row(header: Header) -> dict[str, Any]:
    names = "file", "digest", "time_ms", "zone", "simulated", "moving"
    return {name: getattr(header, name) for name in names} | vars(header.grid)


def record_table(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """A table of rows that hold a `header_row`, with their `time` added."""
    table = pd.DataFrame(rows)
    milliseconds = table.time_ms if len(table) else pd.Series([], dtype=float)
    return table.assign(time=pd.to_datetime(milliseconds, unit="ms", utc=True).dt.as_unit("ms"))


def without_repeats(records: Iterable[Kept], faults: list[Fault]) -> Iterator[Kept]:
    """One sequence per time and place: the first."""
    originals: dict[tuple[int | None, ...], str] = {}
    for record in records:
        sequence = record.time_ms, *record.place
        if original := originals.get(sequence):
            cause = f"it has the same time and zone as {original}"
            faults.append(Fault(record.file, cause, "Remove one of the two"))
        else:
            originals[sequence] = record.file
            yield record
