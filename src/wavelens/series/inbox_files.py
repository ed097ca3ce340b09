"""Which of the inbox's files the series already holds, as they now are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import fsdecode
from pathlib import Path

from wavelens.series.store import Series

Stamps = Mapping[Path, str]


@dataclass(frozen=True)
class InboxFiles:
    series: Series

    def any_new(self, files: Iterable[Path], stamps: Stamps) -> bool:
        query = "SELECT stamp FROM published WHERE file = ?"
        return any(self.series.value(query, self._name(file)) != stamps[file] for file in files)

    def mark(self, stamps: Stamps) -> None:
        with self.series.changing():
            for file, stamp in stamps.items():
                self.series.run("REPLACE INTO published VALUES (?, ?)", self._name(file), stamp)

    def forget_all_but(self, files: Iterable[Path]) -> None:
        """Forget the files that have left the inbox, and their faults that gave no row."""
        series, present = self.series, set(map(self._name, files))
        gone = [name for (name,) in series.run("SELECT file FROM published") if name not in present]
        with series.changing():
            series.database.executemany("DELETE FROM published WHERE file = ?", zip(gone))
            for (name,) in series.run("SELECT file FROM faults WHERE time_ms IS NULL"):
                if not (series.project.root / fsdecode(name)).exists():
                    series.run("DELETE FROM faults WHERE file = ?", name)

    def _name(self, file: Path) -> bytes:
        return bytes(file).removeprefix(bytes(self.series.project.inbox))
