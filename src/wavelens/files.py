"""Finding input files, and writing output files."""

import os
import shutil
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
BYSTANDERS = ("readme", "license", "licence", "thumbs.db", "desktop.ini", "~$", ".", "__macosx")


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


def is_bystander(name: str) -> bool:
    return name.lower().startswith(BYSTANDERS)


def is_utf8(path: Path) -> bool:
    """Neither DVC nor a table can hold any other name."""
    return bytes(path).decode(errors="replace") == str(path)


def _walk(folder: Path) -> Iterator[Path]:
    for entry in os.scandir(folder):
        if is_bystander(entry.name):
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


def write_csv(table: "pd.DataFrame", path: Path, *, append: bool = False) -> None:
    """Times as ISO 8601 in UTC, and text that a spreadsheet will not take for a formula."""
    table = table.copy()
    for name, column in table.items():
        if column.dtype.kind == "M":
            table[name] = _iso_times(column)
        elif column.dtype == "str":
            table[name] = column.str.replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    with replacing(path) as scratch:
        if append and path.exists():
            table = _after_earlier_rows(table, path, scratch)
        table.to_csv(scratch, index=False, mode="a", header=not scratch.exists())


def _after_earlier_rows(table: "pd.DataFrame", path: Path, scratch: Path) -> "pd.DataFrame":
    """Copy a file's rows, with room for any new columns. Returns the table in the file's order."""
    import pandas as pd

    header = list(pd.read_csv(path, nrows=0))
    columns = list(dict.fromkeys([*header, *table]))
    if columns == header:
        shutil.copyfile(path, scratch)
    else:
        earlier = pd.read_csv(path, dtype=str, keep_default_na=False)
        earlier.reindex(columns=columns).to_csv(scratch, index=False)
    return table.reindex(columns=columns)


def _iso_times(times: "pd.Series") -> "pd.Series":
    import pandas as pd
    import pyarrow as pa  # ten times as fast at this as strftime

    text = pd.Series(pa.array(times.to_numpy("M8[ms]")).cast("string"), dtype="str")
    return text.set_axis(times.index).str.replace(" ", "T").str.removesuffix(".000") + "Z"


def write_faults(faults: Iterable[Fault], path: Path) -> None:
    import pandas as pd

    write_csv(pd.DataFrame(map(astuple, faults), columns=["file", "cause", "remedy"]), path)
