"""A site project: where its files are, and how they are versioned."""

import logging
import os
import re
import shutil
import subprocess
import sysconfig
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from wavelens import __version__
from wavelens.common.files import list_files, replacing
from wavelens.errors import Fault, WavelensError
from wavelens.project import vault
from wavelens.task import data_folders, tasks

# The table in each folder of data/processed. A task's is called "examples" unless it is here.
TABLES = {
    "recordings": "index",
    "labels": "labels",
    "sequences": "sequences",
    "internal_waves": "scenes",
}
BUSY = "Waiting for another run of this project to finish."
VERSION_FILE = ".wavelens-version"
# For our own commits, which must work where git has no identity yet.
GIT_IDENTITY = ("-c", "user.name=wavelens", "-c", "user.email=", "-c", "commit.gpgsign=false")


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def find(cls, start: Path = Path()) -> Self | None:
        """The project around a folder, if there is one."""
        for folder in (start.resolve(), *start.resolve().parents):
            if (folder / VERSION_FILE).is_file():
                project = cls(folder)
                project.bring_up_to_date()
                return project
        return None

    @classmethod
    def require(cls) -> Self:
        if project := cls.find():
            return project
        raise WavelensError("This is not inside a project. Make one with `wavelens init DIR`.")

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def raw(self) -> Path:
        return self.root / "data" / "raw"

    @property
    def inbox(self) -> Path:
        return self.root / "data" / "inbox"

    @property
    def truth(self) -> Path:
        """What lay behind simulated data. No stage reads it."""
        return self.root / "data" / "truth"

    def aside(self, why: str) -> Path:
        """Where files go that are "held", "rejected" or "unlabelled"."""
        return self.root / "data" / why

    @property
    def series(self) -> Path:
        return self.root / "series" / "wave_height.csv"

    @property
    def series_store(self) -> Path:
        """The series' database, of which `series` is the export."""
        return self.series.with_suffix(".db")

    def processed(self, name: str) -> Path:
        return self.root / "data" / "processed" / name

    def table(self, name: str) -> Path:
        """The table in a folder of data/processed."""
        return self.processed(name) / f"{TABLES.get(name, 'examples')}.parquet"

    def shards(self, task: str) -> Path:
        """Where a task's inputs lie as its model takes them."""
        return self.processed("shards") / task

    def model(self, task: str) -> Path:
        return self.root / "models" / task

    def report(self, name: str) -> Path:
        return self.root / "reports" / name

    @property
    def in_experiment(self) -> bool:
        return "DVC_EXP_BASELINE_REV" in os.environ

    @property
    def home(self) -> Path:
        """Where the stores are. A queued experiment runs in a copy of the project without them."""
        return Path(os.environ.get("DVC_ROOT", self.root)) if self.in_experiment else self.root

    @property
    def state(self) -> Path:
        """What wavelens keeps for itself, outside DVC's outputs."""
        return self.home / ".wavelens"

    @property
    def scratch(self) -> Path:
        """Like `state`, for what belongs to one working copy of the project."""
        return self.root / ".wavelens"

    @property
    def writable(self) -> bool:
        return os.access(self.state if self.state.exists() else self.home, os.W_OK)

    @property
    def cache(self) -> Path | None:
        return self.state / "cache.db" if self.writable else None

    @property
    def dvc_cache(self) -> Path:
        """A link to it, once anything is kept there."""
        return self.state / "dvc-cache"

    @property
    def tag(self) -> str:
        """Tells this project's runs from others' on a shared Prefect server."""
        name = re.sub(r"\W+", "-", self.home.name)
        return f"{name}-{zlib.crc32(bytes(self.home)):08x}"

    @property
    def run_lock(self) -> Path:
        """Held by whatever writes the data or the outputs: a tick, a study or `dvc repro`."""
        return self.scratch / "run.lock"

    @property
    def schedule_lock(self) -> Path:
        return self.state / "schedule.lock"

    @property
    def watch_lock(self) -> Path:
        return self.state / "watch.lock"

    def bring_up_to_date(self) -> None:
        """Migrate after an upgrade, and stamp the version. Every stage depends on that stamp."""
        if not self.writable:
            return
        stamp = self.root / VERSION_FILE
        release = stamp.read_text(encoding="utf-8").strip() if stamp.exists() else ""
        if release.startswith("0.1."):
            from wavelens.project.layout import migrate

            migrate(self.root)
        if release != __version__:
            stamp.write_text(f"{__version__}\n", encoding="utf-8")
        self._link_command()
        vault.restore(self.dvc_cache)

    def from_root(self, faults: list[Fault]) -> list[Fault]:
        """Each fault once, with its file named from the project's root."""
        root = f"{self.root}{os.sep}"
        return list(dict.fromkeys(replace(f, file=f.file.removeprefix(root)) for f in faults))

    def _link_command(self) -> None:
        """dvc.yaml looks here last, so `dvc repro` works with no environment activated."""
        link = self.state / "bin" / "wavelens"
        command = Path(sysconfig.get_path("scripts"), "wavelens")
        if command.exists() and link.resolve() != command.resolve():
            with replacing(link) as scratch:
                scratch.symlink_to(command)

    def make_data_folders(self) -> None:
        for parent in (self.raw, self.inbox):
            for folder in data_folders():
                (parent / folder).mkdir(parents=True, exist_ok=True)

    def version_raw_data(self) -> None:
        self.make_data_folders()
        with self._dvc() as repository:
            repository.add(str(self.raw))
        self.unlink_editable_files()

    def unlink_editable_files(self) -> None:
        """DVC's cache holds hard links to data/raw. Loggers append to buoy files and people paint
        over masks, which would change the cached version too; so those get copies."""
        editable = [self.raw / folder for task in tasks().values() for folder in task.editable]
        for file in list_files(editable, missing_ok=True):
            if not file.is_symlink() and (status := file.stat()).st_nlink > 1:
                with replacing(file) as scratch:
                    shutil.copyfile(file, scratch)
                    os.utime(scratch, ns=(status.st_atime_ns, status.st_mtime_ns))

    def is_reproduced(self) -> bool:
        """Whether `dvc repro` would find nothing to do."""
        with self._dvc() as repository:
            return not repository.status()

    @contextmanager
    def _dvc(self) -> Iterator[Any]:
        from dvc.exceptions import DvcException
        from dvc.repo import Repo

        logging.getLogger("dvc").setLevel(logging.ERROR)  # it would print bars and hints
        try:
            with Repo(str(self.root)) as repository:
                yield repository
        except DvcException as error:
            raise WavelensError(f"DVC failed: {error}") from error

    def run(self, *command: str, environment: dict[str, str] | None = None) -> str:
        done = subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise WavelensError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
        return done.stdout.strip()
