"""Finding input files, and writing output files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

from wavelens.errors import Fault, WavelensError

if TYPE_CHECKING:
    import pandas as pd

SCRATCH_PREFIX = ".unfinished-"
# What people and their systems keep beside data.
IGNORED_NAMES = ("readme", "license", "licence", "thumbs.db", "desktop.ini", "~$", ".", "__macosx")


def list_files(paths: Iterable[Path], *, missing_ok: bool = False) -> list[Path]:
    """The files named, in the order given, with each folder's files sorted by name."""
    files = []
    for path in paths:
        if path.is_dir():
            files += sorted(_walk(path))
        elif path.is_file():
            files.append(path)
        elif not missing_ok:
            raise WavelensError(f"{path}: no such file or folder.")
    return list(dict.fromkeys(files))


def is_ignored_name(name: str) -> bool:
    return name.lower().startswith(IGNORED_NAMES)


def is_utf8(path: Path) -> bool:
    """Neither DVC nor a table can hold any other name."""
    return bytes(path).decode(errors="replace") == str(path)


def _walk(folder: Path) -> Iterator[Path]:
    for entry in os.scandir(folder):
        if is_ignored_name(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry))
        elif entry.is_file() or entry.is_symlink():
            yield Path(entry)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` on success, so that nobody reads half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{SCRATCH_PREFIX}{os.getpid()}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(csv_text(table), encoding="utf-8")


def csv_text(table: "pd.DataFrame", header: bool = True) -> str:
    """Times as ISO 8601 in UTC, and text that a spreadsheet will not take for a formula."""
    table = table.copy()
    for name, column in table.items():
        if column.dtype.kind == "M":
            table[name] = iso_times(column)
        elif column.dtype == "str":
            table[name] = column.str.replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    return str(table.to_csv(index=False, header=header))


def iso_times(times: "pd.Series") -> "pd.Series":
    import pandas as pd
    import pyarrow as pa  # ten times as fast at this as strftime

    text = pd.Series(pa.array(times.to_numpy("M8[ms]")).cast("string"), dtype="str")
    return text.set_axis(times.index).str.replace(" ", "T").str.removesuffix(".000") + "Z"


def write_faults(faults: Iterable[Fault], path: Path) -> None:
    import pandas as pd

    write_csv(pd.DataFrame(map(astuple, faults), columns=["file", "cause", "remedy"]), path)
