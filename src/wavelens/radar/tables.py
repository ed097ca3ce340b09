"""Points as Parquet, written a batch at a time."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wavelens.common.files import replacing
from wavelens.radar.record import PointRecord
from wavelens.radar.spectrum import POINT_COLUMNS

BATCH = 64
REPETITIVE = ["time", "zone"]


def write_points(records: Iterable[PointRecord], path: Path) -> int:
    """A row per point. Returns the number of sequences; with none, writes nothing."""
    remaining = iter(records)
    batch = list(islice(remaining, BATCH))
    if not batch:
        return 0
    count, schema = 0, points_table(batch[:1]).schema
    with (
        replacing(path) as scratch,
        pq.ParquetWriter(scratch, schema, use_dictionary=REPETITIVE) as writer,
    ):
        while batch:
            writer.write_table(points_table(batch))
            count += len(batch)
            batch = list(islice(remaining, BATCH))
    return count


def points_table(records: list[PointRecord]) -> pa.Table:
    """A row for each point, with its sequence's time and zone."""
    point_sets = [record.points for record in records]
    owner = np.repeat(np.arange(len(records)), [len(points) for points in point_sets])

    def repeated(name: str, kind: pa.DataType) -> pa.Array:
        return pa.array([getattr(record, name) for record in records], kind).take(owner)

    return pa.table(
        {
            "time": repeated("time_ms", pa.timestamp("ms", "UTC")),
            "zone": repeated("zone", pa.int64()),
            **dict(zip(POINT_COLUMNS, np.concatenate(point_sets).T, strict=True)),
            "simulated": repeated("simulated", pa.bool_()),
        }
    )
