"""What a survey knows of each scene. Its summary, map and page are made from this."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wavelens.errors import BadFileError

FORMAT_VERSION = 1
FOLDER = ".survey"
SUMMARY = "summary.csv"
COLUMNS = {
    "scene": "str",
    "time": "str",
    "georeferenced": "boolean",
    **dict.fromkeys(["sea_km2", "sea_share", "land_share", "no_data_share", "wave_share"], "float"),
    "packets": "Int64",
    "crests": "Int64",
    "crest_length_km": "float",
    "simulated": "boolean",
    "wave_probability": "float",
    "model_version": "str",
    "failure": "str",
}
SCHEMA = """
CREATE TABLE IF NOT EXISTS scenes (
    name TEXT PRIMARY KEY COLLATE NOCASE, source BLOB, digest TEXT, recipe TEXT, summary TEXT,
    doubt REAL, packets TEXT, footprint BLOB, in_layers INTEGER, cells BLOB, thumbnail BLOB
);
CREATE INDEX IF NOT EXISTS by_source ON scenes (source);
"""


@dataclass(frozen=True)
class Entry:
    name: str
    source: bytes | None  # its path
    digest: str | None  # of its files
    recipe: str | None  # of the model and the settings; None if it failed
    summary: str  # its row, in JSON
    doubt: float = 0  # how much it deserves a person's look
    packets: str = "[]"  # each one's properties, in JSON
    footprint: bytes | None = None  # in well-known binary
    in_layers: bool = False  # whether survey.gpkg holds it as it now is
    cells: bytes | None = None  # as `occurrence.cells_of` gives them
    thumbnail: bytes | None = None


class Ledger:
    def __init__(self, out: Path) -> None:
        self.out, path = out, out / FOLDER / "scenes.db"
        try:
            self.database = sqlite3.connect(path, isolation_level=None)
            version = self.database.execute("PRAGMA user_version").fetchone()[0]
        except sqlite3.DatabaseError as error:
            raise BadFileError(
                path, "it is damaged", "Delete it, and segment the scenes again"
            ) from error
        if version > FORMAT_VERSION:
            raise BadFileError(path, "a newer wavelens wrote it", "Upgrade wavelens")
        self.database.executescript(f"PRAGMA synchronous = NORMAL; {SCHEMA}")
        if not version:
            self._take_over_summary()
            self.database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def select(self, query: str, *values: object) -> Iterator[Any]:
        return self.database.execute(query, values)

    def put(self, entry: Entry) -> None:
        self.database.execute(f"REPLACE INTO scenes VALUES (?{', ?' * 10})", astuple(entry))

    def summary(self) -> pd.DataFrame:
        rows = [
            json.loads(row) for (row,) in self.select("SELECT summary FROM scenes ORDER BY name")
        ]
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)

    def _take_over_summary(self) -> None:
        """The rows of release 0.1 stay until their scenes are segmented again."""
        if (file := self.out / SUMMARY).exists():
            try:
                rows = pd.read_csv(
                    file, dtype={"scene": "str"}, keep_default_na=False, na_values=[""]
                )
                rows.reindex(columns=list(COLUMNS)).astype(COLUMNS)
                rows["scene"] = rows["scene"].str.removeprefix("'")
            except (KeyError, TypeError, ValueError) as error:
                cause = "it is not a survey's, and would be replaced"
                raise BadFileError(file, cause, "Choose another output folder") from error
            for row in json.loads(rows.to_json(orient="records")):
                self.put(Entry(row["scene"], None, None, None, json.dumps(row)))
