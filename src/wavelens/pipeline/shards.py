"""Extracted records as Parquet, a file for each day. A day is written again only if it changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from wavelens.cache import fingerprint
from wavelens.common.columnar import from_table, to_table
from wavelens.common.files import replacing
from wavelens.common.table_check import checked
from wavelens.radar.formats.source import Station
from wavelens.radar.quality import judge
from wavelens.radar.record import RECORD_VERSION, Header, Record
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ExtractSettings
from wavelens.schemas import POINTS, SEQUENCES
from wavelens.wave_height.records import record_table

KEY = ["digest", "zone", "file"]
SUMMARY = [
    *(field.name for field in fields(Header) if field.name != "grid"),
    *(f"grid.{field.name}" for field in fields(Grid)),
    *("quality", "reason"),
]


def recipe_of(station: Station, extract: ExtractSettings) -> bytes:
    """Records of one recipe were made in the same way."""
    return fingerprint(RECORD_VERSION, station, extract).encode()


@dataclass(frozen=True)
class Shards:
    folder: Path

    def update(
        self,
        index: pd.DataFrame,
        recipe: bytes,
        extract: Callable[[pd.DataFrame], Iterator[Record]],
    ) -> None:
        """Make them hold the sequences in the index. `extract` is given the rows that they lack."""
        for file in self.folder.iterdir():
            if not _is_of(file, recipe):
                file.unlink()
        stored = self.sequences()
        for day in set(_days(stored.time_ms[~_among(stored, index)])):
            self._write(day, index, [], recipe)
        new = extract(index[~_among(index, stored)])
        for day, records in groupby(new, lambda record: str(_days(record.time_ms))):
            self._write(day, index, list(records), recipe)

    def sequences(self) -> pd.DataFrame:
        """A row for each, with its header, `quality` and `reason`."""
        days = [
            pq.read_table(file, columns=SUMMARY) for file in sorted(self.folder.glob("*.parquet"))
        ]
        table = pa.concat_tables(days).to_pandas() if days else pd.DataFrame(columns=SUMMARY)
        table = record_table(table.rename(columns=lambda name: name.removeprefix("grid.")))
        return checked(SEQUENCES, table)

    def hold(self, sequences: pd.DataFrame, recipe: bytes) -> bool:
        return all(_is_of(self._file(day), recipe) for day in set(_days(sequences.time_ms)))

    def records(self, sequences: pd.DataFrame) -> Iterator[Record]:
        """The whole records of these sequences, in order of time."""
        for day, rows in sequences.groupby(_days(sequences.time_ms)):
            yield from from_table(self._rows(day, rows), Record)

    def _write(self, day: str, index: pd.DataFrame, new: Sequence[Record], recipe: bytes) -> None:
        file = self._file(day)
        parts = [self._rows(day, index)] if file.exists() else []
        parts += [_judged_table(new)] if new else []
        table = pa.concat_tables(parts).sort_by([("time_ms", "ascending"), ("zone", "ascending")])
        if not len(table):
            file.unlink()
            return
        with replacing(file) as scratch:
            # Neither a dictionary nor compression gains much on measured floats.
            marked = table.replace_schema_metadata({"recipe": recipe})
            pq.write_table(marked, scratch, use_dictionary=False, compression="none")

    def _rows(self, day: str, wanted: pd.DataFrame) -> pa.Table:
        table = pq.read_table(self._file(day))
        keys = table.select(KEY).to_pandas()
        return table.filter(_among(keys, wanted[wanted.digest.isin(keys.digest)]))

    def _file(self, day: str) -> Path:
        return self.folder / f"{day}.parquet"


def _judged_table(records: Sequence[Record]) -> pa.Table:
    points = np.concatenate([record.points for record in records])
    checked(POINTS, pd.DataFrame(points, columns=list(POINTS.columns)))
    table, verdicts = to_table(records), to_table([judge(record) for record in records])
    return pa.table(table.columns + verdicts.columns, table.column_names + verdicts.column_names)


def _is_of(file: Path, recipe: bytes) -> bool:
    try:
        return bool((pq.read_schema(file).metadata or {}).get(b"recipe") == recipe)
    except (pa.ArrowInvalid, FileNotFoundError):
        return False


def _among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    among: np.ndarray = pd.MultiIndex.from_frame(rows[KEY]).isin(
        pd.MultiIndex.from_frame(others[KEY])
    )
    return among


def _days(time_ms: object) -> np.ndarray:
    """In UTC, as 2024-01-31."""
    return np.datetime_as_string(np.asarray(time_ms, np.int64).astype("M8[ms]"), "D")
