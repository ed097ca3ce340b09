"""The series, in SQLite. `watch`, `retrain` and any number of readers share it."""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from wavelens.common.qartod import FAIL
from wavelens.errors import BadFileError
from wavelens.project import Project
from wavelens.wave_height.columns import DECIMALS, column_names

FORMAT_VERSION = 1
EARLIEST_MS, LATEST_MS = -(2**62), 2**62
MINUTE_MS, HOUR_MS, DAY_MS = 60_000, 3_600_000, 86_400_000

# In the order of the export, where the columns of release 0.1 come first.
_SEA_STATE = column_names(per_zone=False)
_NEWER = _SEA_STATE.index("hmax")
COLUMNS = [*_SEA_STATE[:_NEWER], "model_version", *_SEA_STATE[_NEWER:], "hs_mean"]
RECEIVER_TRAITS = ["brightness", "shadow_level", "calibration"]
# Beside the sea state: whether its date is absurd, whether no model could read it, and its size.
_STORED = [*COLUMNS[1:-1], *RECEIVER_TRAITS, "misdated", "unreadable", "raw_bytes"]
_NUMBERS = [*DECIMALS, *RECEIVER_TRAITS]

SCHEMA = f"""
CREATE TABLE rows (time_ms INTEGER PRIMARY KEY, {", ".join(_STORED)});
CREATE INDEX with_a_height ON rows (time_ms) WHERE quality != {FAIL};
CREATE TABLE records (
    time_ms INTEGER, place TEXT, digest TEXT, frames INTEGER, raw_bytes INTEGER,
    version INTEGER, record BLOB, PRIMARY KEY (time_ms, place)
);
CREATE INDEX records_by_digest ON records (digest);
CREATE TABLE faults (file TEXT PRIMARY KEY, time_ms INTEGER, cause TEXT);
CREATE INDEX faults_by_time ON faults (time_ms);
CREATE TABLE published (file BLOB PRIMARY KEY, stamp TEXT);
CREATE TABLE notes (name TEXT PRIMARY KEY, value);
CREATE TABLE alarms (name TEXT PRIMARY KEY, since TEXT, text TEXT);
CREATE TABLE notices (id INTEGER PRIMARY KEY, time TEXT, name TEXT, raised INTEGER, text TEXT);
CREATE TABLE outbox (notice INTEGER, target TEXT, PRIMARY KEY (notice, target));
PRAGMA user_version = {FORMAT_VERSION}
"""
CHANGED_FROM = "changed_from_ms"  # the note of the first row that the export lacks


def to_ms(times: pd.Series) -> pd.Series:
    return times.dt.as_unit("ms").astype("int64")


class Series:
    def __init__(self, project: Project, running_mean_min: float = 30) -> None:
        self.project, path = project, project.series_store
        self.set_running_mean(running_mean_min)
        try:
            self.database = _connect(path, project.writable)
            if not (version := self.value("PRAGMA user_version")):
                version = self._create()
        except sqlite3.DatabaseError as error:
            remedy = f"If it is damaged, move it away: it is made again from {project.series.name}"
            raise BadFileError(path, f"it cannot be opened ({error})", remedy) from error
        if version > FORMAT_VERSION:
            raise BadFileError(path, "a newer wavelens wrote it", "Upgrade wavelens")

    def set_running_mean(self, minutes: float) -> None:
        self.running_mean_ms = max(round(minutes * MINUTE_MS), 1)

    @staticmethod
    def exists(project: Project) -> bool:
        return project.series_store.exists() or (project.series.exists() and project.writable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """All or nothing, and one writer at a time."""
        self.database.execute("BEGIN IMMEDIATE")
        with self.database:
            yield

    def run(self, statement: str, *values: object) -> list[Any]:
        return self.database.execute(statement, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        return next((row[0] for row in self.run(query, *values)), None)

    def note(self, name: str) -> Any:
        stored = self.value("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(stored) if isinstance(stored, str) else stored

    def set_note(self, name: str, value: object) -> None:
        """Keep a value under a name: bytes, or anything that JSON holds."""
        stored = value if isinstance(value, bytes) else json.dumps(value)
        self.run("REPLACE INTO notes VALUES (?, ?)", name, stored)

    def put(self, rows: pd.DataFrame) -> None:
        """Store rows, each in the place of any earlier row of its time."""
        values = rows.reindex(columns=_STORED).astype(object)
        values.insert(0, "time_ms", to_ms(rows.time))
        places = ", ".join("?" * values.shape[1])
        plain = values.astype(object).where(values.notna(), None).to_numpy().tolist()
        self.database.executemany(f"REPLACE INTO rows VALUES ({places})", plain)
        self._changed(values.time_ms.tolist())

    def remove(self, times_ms: list[int]) -> None:
        self.database.executemany("DELETE FROM rows WHERE time_ms = ?", zip(times_ms))
        self._changed(times_ms)

    def table(self, start_ms: int = EARLIEST_MS, end_ms: int = LATEST_MS) -> pd.DataFrame:
        """The rows of a period, both ends included, with `hs_mean`.

        That is the root of the mean square over the preceding minutes, because a buoy's height
        is that of the mean variance over its sample.
        """
        query = "SELECT * FROM rows WHERE time_ms BETWEEN ? AND ? ORDER BY time_ms"
        found = self.run(query, start_ms - self.running_mean_ms, end_ms)
        rows = _typed(pd.DataFrame(found, columns=["time_ms", *_STORED]))
        window = pd.Timedelta(milliseconds=self.running_mean_ms)
        variance = (rows.hs**2).set_axis(rows.time).rolling(window).mean()
        rows["hs_mean"] = np.sqrt(variance.to_numpy()).round(DECIMALS["hs"])
        return rows[rows.time_ms >= start_ms].reset_index(drop=True)

    def latest_times_ms(self, count: int = 1, usable: bool = False) -> list[int]:
        """The times of the last rows, newest first, leaving out dates that cannot be right."""
        also = f"AND quality != {FAIL}" if usable else ""
        query = f"SELECT time_ms FROM rows WHERE misdated IS NOT 1 {also} ORDER BY 1 DESC LIMIT ?"
        return [time_ms for (time_ms,) in self.run(query, count)]

    def last_rows(self, count: int = 1, usable: bool = False) -> pd.DataFrame:
        times = self.latest_times_ms(count, usable)
        rows = self.table(times[-1], times[0]) if times else self.table(0, -1)
        return rows[rows.time_ms.isin(times)]

    def _changed(self, times_ms: Iterable[int]) -> None:
        earlier = self.note(CHANGED_FROM)
        self.set_note(CHANGED_FROM, min([*times_ms, LATEST_MS if earlier is None else earlier]))

    def _create(self) -> int:
        with self.changing():
            if not self.value("PRAGMA user_version"):  # or another process was quicker
                for statement in SCHEMA.split(";"):
                    self.run(statement)
                if self.project.series.exists():
                    self.put(_read_export(self.project.series))
        return FORMAT_VERSION


def _connect(path: Path, writable: bool) -> sqlite3.Connection:
    if not writable:
        return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=60, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    return database


def _typed(rows: pd.DataFrame) -> pd.DataFrame:
    kinds = {"time_ms": "int64", "quality": "int64", "zones": "int64", "model_version": "Int64"}
    rows = rows.astype(dict.fromkeys(_NUMBERS, float) | kinds)
    return rows.assign(
        time=pd.to_datetime(rows.time_ms, unit="ms", utc=True),
        reason=rows.reason.fillna("").astype("str"),
        **{flag: rows[flag].eq(1) for flag in ("simulated", "misdated", "unreadable")},
    )


def _read_export(path: Path) -> pd.DataFrame:
    """A series that exists only as CSV, as release 0.1 kept it. A copy stays beside it."""
    try:
        rows = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"reason": "str"})
        rows["time"] = pd.to_datetime(rows["time"], format="ISO8601", utc=True)
        rows = rows.dropna(subset=["time", "quality", "zones"])
        _typed(rows.reindex(columns=_STORED).assign(time_ms=0))
    except (KeyError, ValueError) as error:
        cause = f"it is not a series as wavelens writes it ({error})"
        raise BadFileError(path, cause, "Restore it, or move it away") from error
    shutil.copy2(path, path.with_name(f"{path.stem}_before_import.csv"))
    # Where a late zone doubled a time, the fuller row comes last, and so counts.
    return rows.sort_values("zones", kind="stable")
