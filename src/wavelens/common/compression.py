"""Open a file whether or not it is compressed."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any


def _open_zstd(path: Path) -> IO[bytes]:
    import pyarrow  # whose reader, unlike zstandard's, notices a cut-off end

    return io.BufferedReader(pyarrow.input_stream(path, "zstd"))


# By content, not by name: browsers unpack a download and leave it called .gz.
_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": _open_zstd,
}


def open_unpacked(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        magic = file.read(8)
    opener = next((opener for start, opener in _OPENERS.items() if magic.startswith(start)), None)
    stream: IO[bytes] = opener(path) if opener else path.open("rb")
    return stream
