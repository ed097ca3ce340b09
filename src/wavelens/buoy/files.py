"""A buoy file's bytes, unpacked and of bounded size."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from wavelens.buoy.record import ContentError
from wavelens.common.compression import open_unpacked

MAX_BYTES = 256 * 2**20

_DAMAGE = (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


@contextmanager
def _open_only_member(path: Path) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        is_workbook = "xl/workbook.xml" in names or "content.xml" in names
        if len(names) != 1 and not is_workbook:
            raise ContentError(f"the archive holds {len(names)} files, not one", "Unpack it")
        with path.open("rb") if is_workbook else archive.open(names[0]) as member:
            yield member


def read_content(path: Path) -> bytes:
    """Everything in a file, after undoing one layer of compression."""
    require_within_limit(path.stat().st_size)
    with path.open("rb") as file:
        zipped = file.read(4) == b"PK\x03\x04"
    try:
        with _open_only_member(path) if zipped else open_unpacked(path) as stream:
            content: bytes = stream.read(MAX_BYTES + 1)
    except _DAMAGE as error:
        raise ContentError("the archive is damaged or cut short", "Download it again") from error
    require_within_limit(len(content))
    return content


def require_within_limit(size: int) -> None:
    if size > MAX_BYTES:
        raise ContentError(
            f"it holds more than {MAX_BYTES // 2**20} MiB, the limit for one buoy file",
            "Split it by year, or export only the wave parameters",
        )
