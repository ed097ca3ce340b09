"""The inbox's radar files that have no row yet, handed out newest first."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path

import numpy as np

from wavelens.cache import file_stamp
from wavelens.common.files import is_ignored_name, list_files
from wavelens.radar.formats.arrays import date_in
from wavelens.series.inbox_files import InboxFiles
from wavelens.unattended.inbox import UNFINISHED

QUIET_S = 0.25  # without a change, before a file is tried; it also gathers a recording's zones


@dataclass
class Arrival:
    stamp: str
    changed_s: float  # by the system's clock
    recorded_s: float  # by its name, or else when it was written
    retry_s: float = 0.0


@dataclass
class Arrivals:
    folder: Path
    published: InboxFiles
    waiting: dict[Path, Arrival] = field(default_factory=dict)

    def notice(self, paths: Iterable[Path]) -> list[Path]:
        """Files or folders that may have changed. Returns the files that are there."""
        files: list[Path] = []
        for path in paths:
            if path.is_relative_to(self.folder):
                with suppress(OSError):  # a retraining takes files away
                    files += filter(self._is_data, list_files([path], missing_ok=True))
        for file in files:
            with suppress(OSError):
                self._notice(file)
        return files

    def due(self, count: int) -> dict[Path, Arrival]:
        now = time.time()
        ready = (
            (file, arrival)
            for file, arrival in self.waiting.items()
            if not 0 <= now - arrival.changed_s < QUIET_S and now >= arrival.retry_s
        )
        return dict(nlargest(count, ready, key=lambda pair: pair[1].recorded_s))

    def has_backlog(self) -> bool:
        """Files that are waiting to be tried again are none."""
        return any(not arrival.retry_s for arrival in self.waiting.values())

    def _notice(self, file: Path) -> None:
        stamp, status = file_stamp(file), file.stat()
        known = file in self.waiting and self.waiting[file].stamp == stamp
        if not known and self.published.any_new([file], {file: stamp}):
            self.waiting[file] = Arrival(stamp, status.st_ctime, _named_s(file) or status.st_mtime)

    def _is_data(self, file: Path) -> bool:
        hidden = any(map(is_ignored_name, file.relative_to(self.folder).parts))
        return not hidden and file.suffix.lower() not in UNFINISHED


def _named_s(file: Path) -> float | None:
    named = date_in(file.name)
    return None if np.isnat(named) else float(named.astype("M8[s]").astype(int))
