"""A site project: where its files are, and how they are versioned."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wavelens import __version__
from wavelens.errors import WavelensError
from wavelens.files import list_files, replacing

DATA_FOLDERS = ("radar", "buoy", "sar/images", "sar/masks")
EDITABLE = ("buoy", "sar/masks")
TABLES = {
    "recordings": "index",
    "labels": "labels",
    "sequences": "sequences",
    "wave_height": "examples",
    "internal_waves": "scenes",
}
VERSION_FILE = ".wavelens-version"
# For our own commits, which must work where git has no identity yet.
GIT_IDENTITY = ("-c", "user.name=wavelens", "-c", "user.email=", "-c", "commit.gpgsign=false")


def model_name(task: str) -> str:
    """What the registry and the command line call a task of params.yaml."""
    return task.replace("_", "-")


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def find(cls, start: Path = Path()) -> Self | None:
        """The project around a folder, if there is one."""
        for folder in (start.resolve(), *start.resolve().parents):
            if (folder / VERSION_FILE).is_file():
                project = cls(folder)
                project.stamp_version()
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

    def processed(self, name: str) -> Path:
        return self.root / "data" / "processed" / name

    def table(self, name: str) -> Path:
        """The table in a folder of data/processed."""
        return self.processed(name) / f"{TABLES[name]}.parquet"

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
    def cache(self) -> Path:
        return self.state / "cache.db"

    @property
    def tag(self) -> str:
        """Tells this project's runs from others' on a shared Prefect server."""
        name = re.sub(r"\W+", "-", self.home.name)
        return f"{name}-{zlib.crc32(bytes(self.home)):08x}"

    @property
    def run_lock(self) -> Path:
        return self.state / "run.lock"

    @property
    def schedule_lock(self) -> Path:
        return self.state / "schedule.lock"

    def stamp_version(self) -> None:
        """Every stage depends on this file, so an upgrade reruns the pipeline."""
        stamp = self.root / VERSION_FILE
        if not stamp.exists() or stamp.read_text(encoding="utf-8").strip() != __version__:
            stamp.write_text(f"{__version__}\n", encoding="utf-8")
        self._link_command()

    def _link_command(self) -> None:
        """dvc.yaml looks here last, so `dvc repro` works with no environment activated."""
        link = self.state / "bin" / "wavelens"
        command = Path(sysconfig.get_path("scripts"), "wavelens")
        outdated = command.exists() and link.resolve() != command.resolve()
        if outdated and os.access(self.home, os.W_OK):
            with replacing(link) as scratch:
                scratch.symlink_to(command)

    def make_data_folders(self) -> None:
        for parent in (self.raw, self.inbox):
            for folder in DATA_FOLDERS:
                (parent / folder).mkdir(parents=True, exist_ok=True)

    def version_raw_data(self) -> None:
        self.make_data_folders()
        self.dvc("add", "data/raw")
        self.unlink_editable_files()

    def unlink_editable_files(self) -> None:
        """DVC's cache holds hard links to data/raw. Loggers append to buoy files and people paint
        over masks, which would change the cached version too; so those get copies."""
        for file in list_files([self.raw / name for name in EDITABLE], missing_ok=True):
            if not file.is_symlink() and (status := file.stat()).st_nlink > 1:
                with replacing(file) as scratch:
                    shutil.copyfile(file, scratch)
                    os.utime(scratch, ns=(status.st_atime_ns, status.st_mtime_ns))

    def is_reproduced(self) -> bool:
        """Whether `dvc repro` would find nothing to do."""
        return self.dvc("status", "--json") == "{}"

    def dvc(self, *arguments: str) -> str:
        return self.run(sys.executable, "-m", "dvc", *arguments)

    def run(self, *command: str, environment: dict[str, str] | None = None) -> str:
        done = subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise WavelensError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
        return done.stdout.strip()
