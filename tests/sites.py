"""Drive a site project as its user does."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path

import httpx
import psutil
from mlflow import MlflowClient
from ruamel.yaml import YAML

from wavelens.project import Project

BIN = Path(sys.executable).parent


def environment():
    # One thread each, because test files run side by side.
    return os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}


@dataclass
class Site:
    root: Path

    def __truediv__(self, name):
        return self.root / name

    def run(self, *command, fails=False):
        """The command's output, which must hold no traceback and no warning."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            env=environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (done.returncode != 0) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        assert "warning" not in done.stdout.lower(), done.stdout
        return done.stdout

    @contextmanager
    def start(self, *command):
        """In the background, with its output in started.log."""
        with (self / "started.log").open("w") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.root,
                env=environment(),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def processes(self):
        """Those that work in the project's folder."""
        return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(self.root)]

    @property
    def prefect_tag(self):
        return Project(self.root).tag

    def wavelens(self, *arguments, fails=False):
        return self.run("wavelens", *arguments, fails=fails)

    def repro(self, *arguments, fails=False):
        return self.run("dvc", "repro", *arguments, fails=fails)

    def set(self, changes):
        yaml = YAML()
        params = yaml.load(self / "params.yaml")
        for key, value in changes.items():
            *sections, name = key.split(".")
            reduce(getitem, sections, params)[name] = value
        yaml.dump(params, self / "params.yaml")

    def copy(self, folder):
        return Site(shutil.copytree(self.root, folder / "copied site", symlinks=True))

    def clone_without_raw_data(self, folder):
        self.run("dvc", "remote", "add", "--default", "shared", folder / "remote")
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=Test", "-c", "user.email=", "commit", "-m", "Share")
        self.run("dvc", "push")
        self.run("git", "clone", "--quiet", ".", folder / "clone")
        clone = Site(folder / "clone")
        clone.run("dvc", "pull", "dvc.yaml")
        return clone

    def json(self, name):
        return json.loads((self / name).read_text())

    @property
    def mlflow(self):
        return MlflowClient(*[f"sqlite:///{self / 'mlflow.db'}"] * 2)

    def versions(self, name="wave-height"):
        return sorted(
            int(each.version) for each in self.mlflow.search_model_versions(f"name='{name}'")
        )

    def aliases(self, name="wave-height"):
        return {
            key: int(value) for key, value in self.mlflow.get_registered_model(name).aliases.items()
        }


def prefect_list(kind, **filters):
    """What the tests' Prefect server holds."""
    auth = tuple(os.environ["PREFECT_API_AUTH_STRING"].split(":"))
    url = f"{os.environ['PREFECT_API_URL']}/{kind}/filter"
    return httpx.post(url, json=filters, auth=auth, timeout=60).raise_for_status().json()


def wait_until(condition, timeout_s):
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError, httpx.TransportError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError


def ran(output):
    """The stages that `dvc repro` ran."""
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


def new_site(folder):
    """A small grid and a short training."""
    Site(folder).wavelens("init", "my site")
    site = Site(folder / "my site")
    site.set({"radar.cells": 64, "radar.frames": 32, "wave_height.epochs": 4})
    return site
