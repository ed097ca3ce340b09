"""The project's MLflow store."""

import logging
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing, nullcontext
from functools import cache
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.entities import Metric

from wavelens.common.files import replacing
from wavelens.common.locks import locked
from wavelens.errors import WavelensError
from wavelens.tracking import servers
from wavelens.tracking.local import ARTIFACTS, DATABASE, USERS_URI
from wavelens.tracking.upgrade import upgrade_file

KIND = {"mlflow.experimentKind": "custom_model_development"}  # or its pages open on chat traces
# Where MLflow keeps the absolute place of artifacts.
LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)
_opened: set[str] = set()  # the stores that this process has checked

logging.getLogger("mlflow").setLevel(logging.ERROR)
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "4")  # its own 7 wait for four minutes


def local_uri(home: Path) -> str:
    return f"sqlite:///{home / DATABASE}"


def open_store(home: Path | None) -> MlflowClient:
    """MLFLOW_TRACKING_URI's store if that is set, or else the project's own."""
    if USERS_URI:
        return _remote_store()
    if home is None:
        raise WavelensError(
            "Outside a project, give --model a model's folder, or set MLFLOW_TRACKING_URI."
        )
    uri = local_uri(home)
    mlflow.set_tracking_uri(uri)
    mlflow.set_registry_uri(uri)
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):
        os.environ.pop(name, None)  # or a child process would take our store for the user's choice
    if uri not in _opened or not (home / DATABASE).exists():
        writable = os.access(home, os.W_OK)
        with locked(home / f"{DATABASE}.lock") if writable else nullcontext():
            if not (home / DATABASE).exists():
                _create(home)
            upgrade_file(home / DATABASE)
            if writable:
                _follow_move(home)
        _opened.add(uri)
    return MlflowClient(uri, uri)


def experiment_id(client: MlflowClient, home: Path, name: str) -> str:
    if experiment := client.get_experiment_by_name(name):
        return str(experiment.experiment_id)
    root = servers.server_url(servers.ARTIFACTS)
    if not (root or (USERS_URI or "").startswith("http")):  # a server has a place of its own
        root = (home / ARTIFACTS).as_uri()
    return str(client.create_experiment(name, root and f"{root.rstrip('/')}/{name}", KIND))


def as_metrics(values: Mapping[str, float], step: int = 0) -> list[Metric]:
    now_ms = int(time.time() * 1000)
    return [Metric(name, value, now_ms, step) for name, value in values.items()]


@cache
def _remote_store() -> MlflowClient:
    url = servers.server_url(servers.TRACKING)
    with servers.connecting(servers.TRACKING):
        mlflow.set_tracking_uri(url)
        client = MlflowClient(url)
        client.search_experiments(max_results=1)
    return client


def _create(home: Path) -> None:
    """Under another name: a database whose creation was cut short never opens again."""
    with tempfile.TemporaryDirectory() as scratch, replacing(home / DATABASE) as database:
        MlflowClient(local_uri(Path(scratch))).search_experiments()
        shutil.copyfile(Path(scratch, DATABASE), database)


def _follow_move(home: Path) -> None:
    """Point the artifacts' places at this folder, if the project was moved or copied here.

    The client cannot change them.
    """
    here = (home / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(home / DATABASE, timeout=60)) as database, database:
        for (location,) in database.execute("SELECT artifact_location FROM experiments").fetchall():
            there = location.rpartition("/")[0]
            if there.endswith(f"/{ARTIFACTS}") and there != here:
                for table, column in LOCATIONS:
                    database.execute(
                        f"UPDATE {table} SET {column} = replace({column}, :there, :here) "
                        f"WHERE instr({column}, :there || '/') = 1",
                        {"here": here, "there": there},
                    )
