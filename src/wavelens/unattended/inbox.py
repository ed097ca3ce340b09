"""Moving files out of the inbox so that a kill at any moment loses none.

A file is first copied to its place. Only when that is versioned does it leave the inbox, and the
next run recognises a copy that an interrupted one made.
"""

import filecmp
import shutil
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import psutil

from wavelens.cache import file_stamp
from wavelens.common.files import list_files, replacing
from wavelens.errors import DiskFullError, Fault
from wavelens.project import Project
from wavelens.settings.sections import RetrainSettings

UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart", ".download")
LONGEST_WAIT_S = 300.0
REASON = ".reason.txt"
# One such file in data/raw would stop every later run.
MIXED = (
    "it would mix simulated and real data",
    "Move it to another project, or set data.allow_mixed and deliver it again",
)


def waiting_files(project: Project) -> list[Path]:
    files = list_files([project.inbox], missing_ok=True)
    return [file for file in files if file.suffix.lower() not in UNFINISHED and file.exists()]


def data_files(folder: Path) -> list[Path]:
    """A folder's files, without the notes that give the reasons for setting them aside."""
    return [f for f in list_files([folder], missing_ok=True) if not f.name.endswith(REASON)]


def settled_files(project: Project, settle_s: float) -> dict[Path, str]:
    """The inbox's files with their stamps, once their writers are done.

    It waits for those that were there at first. One that a logger keeps open is left for later.
    """
    deadline = time.monotonic() + LONGEST_WAIT_S
    awaited = set(waiting_files(project))
    while True:
        files, busy = {}, _open_for_writing() if awaited else set()
        for file in waiting_files(project):
            with suppress(FileNotFoundError):
                age_s = time.time() - file.stat().st_ctime
                if not 0 <= age_s < settle_s and file.resolve() not in busy:
                    files[file] = file_stamp(file)
        if time.monotonic() > deadline or all(f in files or not f.exists() for f in awaited):
            return files
        time.sleep(min(max(settle_s / 4, 0.1), 1))


def _open_for_writing() -> set[Path]:
    return {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"
    }


def require_disk(project: Project, settings: RetrainSettings, more_bytes: int = 0) -> None:
    free_gb = shutil.disk_usage(project.root).free / 1e9
    needed_gb = settings.free_disk_gb + more_bytes / 1e9
    if free_gb < needed_gb:
        raise DiskFullError(
            f"Paused: {free_gb:.1f} GB are free and {needed_gb:.1f} GB are needed. "
            "Nothing was lost. Free some space, or lower retrain.free_disk_gb."
        )


def same_content(one: Path, other: Path) -> bool:
    filecmp.clear_cache()  # it trusts sizes and times
    return other.is_file() and filecmp.cmp(one, other, shallow=False)


@dataclass
class Delivery:
    """One run's dealings with arrived files."""

    project: Project
    stamps: dict[Path, str]
    accepted: list[Path] = field(default_factory=list)  # held files that the user vouches for
    name: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
    copied: list[Path] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    refusals: list[Fault] = field(default_factory=list)  # of the files that were set aside
    notes: list[str] = field(default_factory=list)  # on single files
    findings: list[str] = field(default_factory=list)  # on the data as a whole

    def files(self, *folders: str) -> list[Path]:
        places = [self.project.inbox / folder for folder in folders]
        return [file for file in self.stamps if any(map(file.is_relative_to, places))]

    def keep(self, file: Path, place: Path, kind: str) -> None:
        if not same_content(file, place):
            with replacing(place) as scratch:
                shutil.copyfile(file, scratch)
        self.stamps.setdefault(file, file_stamp(file))
        self.copied.append(file)
        self.counts[kind] += 1

    def set_aside(self, file: Path, where: str, fault: Fault) -> None:
        """Move a file to data/`where`, with the reason beside it."""
        if file_stamp(file) != self.stamps[file]:
            return  # its writer has come back
        relative = bytes(file.relative_to(self.project.inbox)).decode(errors="backslashreplace")
        place = self.project.aside(where) / relative
        if place.exists() and not same_content(file, place):
            place = self.project.aside(where) / self.name / relative
        place.parent.mkdir(parents=True, exist_ok=True)
        reason = f"{fault.cause}. {fault.remedy}."
        place.with_name(place.name + REASON).write_text(reason + "\n", encoding="utf-8")
        shutil.move(file, place)
        self.counts[where] += 1
        self.refusals.append(fault)
        self.notes.append(f"{place.relative_to(self.project.root)}: {reason}")

    def finish(self) -> None:
        """Remove the originals, now that their copies are safe. One that changed stays."""
        for file in self.copied:
            if file.exists() and file_stamp(file) == self.stamps[file]:
                file.unlink()
