"""series/wave_height.csv, kept equal to the store by writing only its end again."""

import os
from datetime import datetime
from pathlib import Path

from wavelens.cache import file_stamp
from wavelens.common.files import csv_text, replacing
from wavelens.common.locks import locked
from wavelens.series.store import CHANGED_FROM, COLUMNS, LATEST_MS, Series

TAIL_BYTES = 2**18
WRITTEN = "export"  # the note of the file's stamp, which tells if a kill or a person has changed it


def export(series: Series) -> None:
    """Bring the CSV up to date with the store."""
    path = series.project.series

    def stamp() -> str:
        return f"{file_stamp(path)} {series.running_mean_ms}" if path.exists() else ""

    with locked(series.project.state / "export.lock"):
        with series.changing():
            changed_ms, whole = series.note(CHANGED_FROM), series.note(WRITTEN) == stamp()
            if changed_ms is None or (whole and changed_ms == LATEST_MS):
                return
            series.set_note(CHANGED_FROM, LATEST_MS)
            series.set_note(WRITTEN, None)
        if whole and (offset := _offset_of(path, changed_ms)) is not None:
            tail = csv_text(series.table(changed_ms)[COLUMNS], header=False).encode()
            with path.open("r+b", buffering=0) as file:
                os.pwrite(file.fileno(), tail, offset)
                file.truncate(offset + len(tail))
        else:
            with replacing(path) as scratch:
                scratch.write_text(csv_text(series.table()[COLUMNS]), encoding="utf-8")
        series.set_note(WRITTEN, stamp())


def _offset_of(path: Path, time_ms: int) -> int | None:
    """Where the rows from this time on begin; None if that is not near the end."""
    with path.open("rb") as file:
        offset = file.seek(0, os.SEEK_END)
        file.seek(max(offset - TAIL_BYTES, 0))
        lines = file.readlines()[1:]  # the first is the header, or part of a row
    for line in reversed(lines):
        if (
            round(datetime.fromisoformat(line.partition(b",")[0].decode()).timestamp() * 1000)
            < time_ms
        ):
            return offset
        offset -= len(line)
    return None
