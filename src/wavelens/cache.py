"""Results remembered by the content of the files that they came from."""

import hashlib
import math
import os
import sqlite3
import weakref
from collections.abc import Iterable
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar

import msgspec
import numpy as np
import xxhash

Value = TypeVar("Value")

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS digests (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT);
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB);
CREATE INDEX IF NOT EXISTS large ON results (length(value)) WHERE length(value) > 4096;
"""
# Large results, such as records, make way for newer ones once together they pass the budget.
BUDGET_BYTES = 256e6
DROP_LARGE = """
DELETE FROM results WHERE rowid IN (
    SELECT id FROM (
        SELECT rowid AS id, sum(length(value)) OVER (ORDER BY rowid DESC) AS total
        FROM results INDEXED BY large WHERE length(value) > 4096
    ) WHERE total > ?
)
"""
# Small ones, such as headers, are kept to a few for each file that still exists.
DROP_SMALL = """
DELETE FROM results WHERE rowid IN (
    SELECT rowid FROM results WHERE length(value) <= 4096 ORDER BY rowid DESC
    LIMIT -1 OFFSET 1000 + 3 * (SELECT count(*) FROM digests)
)
"""
TRIM_EVERY = 200  # additions


def fingerprint(*parts: object) -> str:
    """A short name for values whose repr says all about them."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def file_stamp(path: Path) -> str:
    """Changes whenever the file is written, even if its modification time is put back."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Cache:
    """Safe to delete at any time. With no path it lasts only as long as the object."""

    def __init__(self, path: Path | None = None, budget_bytes: float = BUDGET_BYTES) -> None:
        self._budget_bytes = budget_bytes
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite keeps an unnamed database on disk once it grows, and deletes it on closing.
        self._database = sqlite3.connect(
            path or "", timeout=60, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, self._database.close)
        self._database.executescript(SCHEMA)

    def digest(self, files: Iterable[Path]) -> str:
        """A hash of the files' content. A file is read again only after it was written."""
        return fingerprint(*map(self._file_digest, files))

    def __contains__(self, key: str) -> bool:
        return self._first("SELECT 1 FROM results WHERE key = ?", key) is not None

    def get(self, key: str, kind: type[Value]) -> list[Value]:
        if (stored := self._first("SELECT value FROM results WHERE key = ?", key)) is None:
            raise KeyError(key)
        return unpacked(stored, kind)

    def __setitem__(self, key: str, values: list[Any]) -> None:
        self._add("REPLACE INTO results VALUES (?, ?)", key, packed(values))

    def _file_digest(self, file: Path) -> str:
        known = bytes(file.absolute()), file_stamp(file)
        digest: str | None = self._first(
            "SELECT digest FROM digests WHERE path = ? AND stamp = ?", *known
        )
        if digest is None:
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
            self._add("REPLACE INTO digests VALUES (?, ?, ?)", *known, digest)
        return digest

    def _add(self, statement: str, *values: object) -> None:
        row = self._database.execute(statement, values).lastrowid or 0
        if row % TRIM_EVERY or self._budget_bytes == math.inf:
            return
        self._database.execute(DROP_LARGE, (self._budget_bytes,))
        # Looking for every file is slow, so it waits until there may be twice as many rows.
        added = (
            self._first("SELECT (SELECT max(rowid) FROM digests) + max(rowid) FROM results") or 0
        )
        if added >= self._first("PRAGMA user_version"):
            paths = self._database.execute("SELECT path FROM digests").fetchall()
            gone = [path for path in paths if not Path(os.fsdecode(*path)).exists()]
            self._database.executemany("DELETE FROM digests WHERE path = ?", gone)
            self._database.execute(DROP_SMALL)
            self._database.execute(f"PRAGMA user_version = {added + 2 * (len(paths) - len(gone))}")

    def _first(self, query: str, *values: object) -> Any:
        row = self._database.execute(query, values).fetchone()
        return row[0] if row else None


def packed(values: list[Any]) -> bytes:
    """A list of plain values, arrays and dataclasses of them."""
    return msgspec.msgpack.encode(values, enc_hook=_pack_array)


def unpacked(stored: bytes, kind: type[Value]) -> list[Value]:
    values: list[Value] = msgspec.msgpack.decode(
        stored, type=GenericAlias(list, kind), dec_hook=_unpack_array
    )
    return values


def _pack_array(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _unpack_array(_kind: type, parts: Any) -> object:
    dtype, shape, data = parts
    return np.frombuffer(data, dtype).reshape(shape)
