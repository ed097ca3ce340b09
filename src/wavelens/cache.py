"""Results remembered by the content of the files that they came from."""

import hashlib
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
"""


def fingerprint(*parts: object) -> str:
    """A short name for values whose repr says all about them."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def file_stamp(path: Path) -> str:
    """Changes whenever the file is written, even if its modification time is put back."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Cache:
    """Safe to delete at any time. With no path it lasts only as long as the object."""

    def __init__(self, path: Path | None = None) -> None:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite keeps an unnamed database on disk once it grows, and deletes it on closing.
        self._database = sqlite3.connect(
            path or "", timeout=60, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, self._database.close)
        self._database.executescript(SCHEMA)

    def digest(self, files: Iterable[Path]) -> str:
        """Of the files' content. A file is read again only after it was written."""
        return fingerprint(*map(self._file_digest, files))

    def __contains__(self, key: str) -> bool:
        return self._first("SELECT 1 FROM results WHERE key = ?", key) is not None

    def get(self, key: str, kind: type[Value]) -> list[Value]:
        packed = self._first("SELECT value FROM results WHERE key = ?", key)
        values: list[Value] = msgspec.msgpack.decode(
            packed, type=GenericAlias(list, kind), dec_hook=_unpack_array
        )
        return values

    def __setitem__(self, key: str, values: list[Any]) -> None:
        """A list of plain values, arrays and dataclasses of them."""
        packed = msgspec.msgpack.encode(values, enc_hook=_pack_array)
        self._database.execute("REPLACE INTO results VALUES (?, ?)", (key, packed))

    def _file_digest(self, file: Path) -> str:
        known = bytes(file.absolute()), file_stamp(file)
        digest: str | None = self._first(
            "SELECT digest FROM digests WHERE path = ? AND stamp = ?", *known
        )
        if digest is None:
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
            self._database.execute("REPLACE INTO digests VALUES (?, ?, ?)", (*known, digest))
        return digest

    def _first(self, query: str, *values: object) -> Any:
        row = self._database.execute(query, values).fetchone()
        return row[0] if row else None


def _pack_array(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _unpack_array(_kind: type, packed: Any) -> object:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape)
