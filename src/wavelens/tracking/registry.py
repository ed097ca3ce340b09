"""One task's runs, model versions and aliases."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

from wavelens.cache import fingerprint
from wavelens.errors import WavelensError
from wavelens.evaluation.promotion import PROMOTED, Decision
from wavelens.models.storage import CARD, StoredModel
from wavelens.project import model_name
from wavelens.tracking.local import BUNDLE
from wavelens.tracking.packaging import log_model
from wavelens.tracking.store import experiment_id, open_store


class Registry:
    def __init__(self, home: Path, task: str) -> None:
        self.home, self.name = home, model_name(task)
        self.client = open_store(home)

    def log_run(self, model: Path, report: Path) -> str:
        """The run that holds this model with its settings, metrics and figures, new or found."""
        card = json.loads((model / CARD).read_bytes())
        identity = fingerprint(card)  # data, settings and code; not the weights' last digits
        experiment = experiment_id(self.client, self.home, self.name)
        for earlier in self.client.search_runs([experiment], f"tags.identity = '{identity}'"):
            if earlier.info.status == "FINISHED":
                return str(earlier.info.run_id)
            self.client.delete_run(earlier.info.run_id)  # cut short

        tags = {"identity": identity, **{key: str(card[key]) for key in ("simulated", "data_hash")}}
        with mlflow.start_run(
            experiment_id=experiment, run_name=f"train {identity[:8]}", tags=tags
        ) as run:
            params = [Param(key, str(value)) for key, value in card["settings"].items()]
            self.client.log_batch(run.info.run_id, list(_metrics(report)), params)
            mlflow.log_artifacts(str(report / "test"), "test")
            mlflow.set_tag("model_uri", log_model(model, card))
        return str(run.info.run_id)

    def attach(self, run: str, file: Path) -> None:
        self.client.log_artifact(run, str(file))

    def register(self, run: str, commit: str) -> int:
        """The version of a run's model, new or found. `commit` holds its data and settings."""
        if found := self.client.search_model_versions(f"name = '{self.name}' AND run_id = '{run}'"):
            return int(found[0].version)
        if not self.client.search_registered_models(f"name = '{self.name}'"):
            self.client.create_registered_model(self.name)
        tags = self.client.get_run(run).data.tags
        marks = {key: tags[key] for key in ("simulated", "data_hash")} | {"commit": commit}
        source = tags["model_uri"]
        model_id = source.removeprefix("models:/")
        version = self.client.create_model_version(self.name, source, run, marks, model_id=model_id)
        return int(version.version)

    def alias(self, alias: str) -> int | None:
        found = self.client.search_registered_models(f"name = '{self.name}'")
        version = self.client.get_registered_model(self.name).aliases.get(alias) if found else None
        return None if version is None else int(version)

    def tags(self, version: int) -> dict[str, str]:
        return dict(self.client.get_model_version(self.name, str(version)).tags)

    def metrics(self, version: int) -> dict[str, float]:
        run = self.client.get_model_version(self.name, str(version)).run_id
        return dict(self.client.get_run(run).data.metrics)

    def load(self, version: int) -> StoredModel:
        return fetch_model(f"models:/{self.name}/{version}")

    def latest(self) -> int | None:
        newest = self.client.search_model_versions(
            f"name = '{self.name}'", 1, ["version_number DESC"]
        )
        return int(newest[0].version) if newest else None

    def settle(self, version: int, judge: Callable[[int | None], Decision]) -> str:
        """Judge a version against the champion, once in its life, and move the aliases to match.

        The decision is stored before the aliases move, so that a kill in between changes nothing.
        """
        tags = self.tags(version)
        if "settled" in tags:
            return f"It was judged before. {tags['decision']}"
        if "decision" not in tags:
            tags["decision"] = str(judge(self.alias("champion")))
            self._tag(version, "decision", tags["decision"])
        if tags["decision"].startswith(PROMOTED):
            self._crown(version)
        else:
            self._point("challenger", version)
        self._tag(version, "settled", "true")
        return tags["decision"]

    def promote(self, version: int | None) -> int:
        """By hand: this version, or else the challenger."""
        if not (version := version or self.alias("challenger")):
            raise WavelensError(f"{self.name} has no challenger. Name the version to promote.")
        self.load(version)  # a champion must load
        self._crown(version)
        self._tag(version, "by_hand", "promoted")
        return version

    def roll_back(self) -> int:
        """Each call goes one champion further back. The one that steps down is the challenger."""
        champion, previous = self.alias("champion"), self.alias("previous")
        if not (champion and previous):
            raise WavelensError(f"{self.name} has no previous champion.")
        self.load(previous)
        self._point("champion", previous)
        self._point("challenger", champion)
        self._tag(champion, "by_hand", "rolled back")
        if earlier := self.tags(previous).get("replaced"):
            self._point("previous", int(earlier))
        else:
            self.client.delete_registered_model_alias(self.name, "previous")
        return previous

    def _crown(self, version: int) -> None:
        if (champion := self.alias("champion")) and champion != version:
            self._point("previous", champion)
            self._tag(version, "replaced", str(champion))
        self._point("champion", version)
        if self.alias("challenger") == version:
            self.client.delete_registered_model_alias(self.name, "challenger")

    def _tag(self, version: int, key: str, value: str) -> None:
        self.client.set_model_version_tag(self.name, str(version), key, value)

    def _point(self, alias: str, version: int) -> None:
        self.client.set_registered_model_alias(self.name, alias, str(version))


def fetch_model(uri: str) -> StoredModel:
    """A logged model's card and weights. The code that was logged beside them is never run."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            bundle = mlflow.artifacts.download_artifacts(f"{uri}/{BUNDLE}", dst_path=folder)
        except (MlflowException, OSError) as error:
            raise WavelensError(f"Cannot load {uri}: {error}") from error
        return StoredModel.load(Path(bundle))


def _metrics(report: Path) -> Iterator[Metric]:
    now = int(time.time() * 1000)
    test: dict[str, Any] = json.loads((report / "metrics.json").read_bytes())
    yield from (Metric(name, value, now, 0) for name, value in test.items() if name != "simulated")
    history = pd.read_csv(report / "training.csv", index_col="epoch").stack()
    yield from (Metric(name, value, now, epoch) for (epoch, name), value in history.items())
