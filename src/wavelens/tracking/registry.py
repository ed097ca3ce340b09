"""One task's model versions and aliases."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mlflow
from mlflow.exceptions import MlflowException

from wavelens.common.locks import locked
from wavelens.errors import WavelensError
from wavelens.evaluation.promotion import PROMOTED, Decision
from wavelens.models.storage import StoredModel
from wavelens.task import model_name, tasks
from wavelens.tracking import local
from wavelens.tracking.store import open_store

Aliases = dict[str, int | None]

ALIASES = ("champion", "challenger", "previous")
MOVING = "moving_aliases"  # the tag that holds where they are going, until all are there


class Registry:
    def __init__(self, home: Path, task: str) -> None:
        self.home, self.name = home, model_name(task)
        self.client = open_store(home)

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

    def aliases(self) -> Aliases:
        return self._aliases()[0]

    def tags(self, version: int) -> dict[str, str]:
        return dict(self.client.get_model_version(self.name, str(version)).tags)

    def is_simulated(self, version: int) -> bool:
        """Whether a version learnt from simulated data, by its run: it may have no tags."""
        run = self.client.get_model_version(self.name, str(version)).run_id
        return bool(self.client.get_run(run).data.tags.get("simulated") == "True")

    def metrics(self, version: int) -> dict[str, float]:
        run = self.client.get_model_version(self.name, str(version)).run_id
        return dict(self.client.get_run(run).data.metrics)

    def load(self, version: int) -> StoredModel:
        if not (local.USERS_URI or os.access(self.home, os.W_OK)):
            # A read-only copy of a project still names the place that it was copied from.
            place = self.client.get_model_version_download_uri(self.name, str(version))
            if within := place.partition(f"/{local.ARTIFACTS}/")[2]:
                return StoredModel.load(
                    self.home / local.ARTIFACTS / unquote(within) / local.BUNDLE
                )
        return fetch_model(f"models:/{self.name}/{version}")

    def cards(self) -> list[dict[str, Any]]:
        """The cards of all versions."""
        versions = range(1, (self.latest() or 0) + 1)
        query = f"name = '{self.name}' AND version_number = {{}}"
        present = (n for n in versions if self.client.search_model_versions(query.format(n)))
        return [self.load(version).card for version in present]

    def latest(self) -> int | None:
        newest = self.client.search_model_versions(
            f"name = '{self.name}'", 1, ["version_number DESC"]
        )
        return int(newest[0].version) if newest else None

    def settle(self, version: int, judge: Callable[[int | None], Decision]) -> str:
        """Judge a version against the champion, once in its life, and move the aliases to match.

        The decision is stored before the aliases move, so that a kill in between changes nothing.
        """
        with self._changing() as aliases:
            tags = self.tags(version)
            if "settled" in tags:
                return f"It was judged before. {tags['decision']}"
            if "decision" not in tags:
                tags["decision"] = str(judge(aliases["champion"]))
                self._tag(version, "decision", tags["decision"])
            if tags["decision"].startswith(PROMOTED):
                self._set_champion(version, aliases)
            else:
                self._move(aliases | {"challenger": version})
            self._tag(version, "settled", "true")
            return tags["decision"]

    def promote(self, version: int | None) -> int:
        """Make this version the champion, or else the challenger. Returns its number."""
        with self._changing() as aliases:
            if not (version := version or aliases["challenger"]):
                raise WavelensError(f"{self.name} has no challenger. Name the version to promote.")
            self.load(version)  # a champion must load
            self._set_champion(version, aliases)
            self._tag(version, "by_hand", "promoted")
            return version

    def roll_back(self) -> int:
        """Restore the previous champion, and return it. The present one becomes challenger."""
        with self._changing() as aliases:
            champion, previous = aliases["champion"], aliases["previous"]
            if not (champion and previous):
                raise WavelensError(f"{self.name} has no previous champion.")
            self.load(previous)
            earlier = int(self.tags(previous).get("replaced", 0)) or None
            self._move({"champion": previous, "challenger": champion, "previous": earlier})
            self._tag(champion, "by_hand", "rolled back")
            return previous

    @contextmanager
    def _changing(self) -> Iterator[Aliases]:
        """One change at a time. Its lock is its own, so that a rollback waits for no training."""
        with locked(self.home / ".wavelens" / "registry.lock"):
            aliases, interrupted = self._aliases()
            if interrupted:
                self._move(aliases)
            yield aliases
        export_champions(self.home)

    def _aliases(self) -> tuple[Aliases, bool]:
        """As they are or, if a move was interrupted, as they will be; and whether one was."""
        if not self.client.search_registered_models(f"name = '{self.name}'"):
            return dict.fromkeys(ALIASES), False
        model = self.client.get_registered_model(self.name)
        if MOVING in model.tags:
            return json.loads(model.tags[MOVING]), True
        return {alias: int(model.aliases.get(alias, 0)) or None for alias in ALIASES}, False

    def _set_champion(self, version: int, aliases: Aliases) -> None:
        if (champion := aliases["champion"]) and champion != version:
            self._tag(version, "replaced", str(champion))
            aliases = aliases | {"previous": champion}
        challenger = None if aliases["challenger"] == version else aliases["challenger"]
        self._move(aliases | {"champion": version, "challenger": challenger})

    def _move(self, aliases: Aliases) -> None:
        """MLflow moves one at a time. In this order there is always a champion, never a double."""
        self.client.set_registered_model_tag(self.name, MOVING, json.dumps(aliases))
        for alias in ALIASES[1:]:
            self.client.delete_registered_model_alias(self.name, alias)
        for alias in ALIASES:
            if version := aliases[alias]:
                self.client.set_registered_model_alias(self.name, alias, str(version))
        self.client.delete_registered_model_tag(self.name, MOVING)

    def _tag(self, version: int, key: str, value: str) -> None:
        self.client.set_model_version_tag(self.name, str(version), key, value)


def export_champions(home: Path) -> None:
    """Copy those of the project's own store to where they load without MLflow."""
    if local.USERS_URI or not os.access(home, os.W_OK):
        return
    registries = [Registry(home, task) for task in tasks()]
    with locked(home / local.EXPORTS / "lock"):
        stamp, earlier, champions = local.store_stamp(home), local.noted_champions(home), {}
        for registry in registries:
            if version := registry.aliases()["champion"]:
                champions[registry.name] = version
                _export(registry, version, also_keep=earlier.get(registry.name))
        local.note_exports(home, stamp, champions)


def _export(registry: Registry, version: int, also_keep: int | None) -> None:
    """The last export stays, since a prediction may be loading it."""
    folder = local.export_folder(registry.home, registry.name, version)
    run = registry.client.get_model_version(registry.name, str(version)).source
    if not ((mark := folder / "source").exists() and mark.read_text() == run):
        registry.load(version).save(folder)
        mark.write_text(run)
    for other in folder.parent.iterdir():
        if other.name not in (str(version), str(also_keep)):
            shutil.rmtree(other)


def fetch_model(uri: str) -> StoredModel:
    """A logged model's card and weights. The code that was logged beside them is never run."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            bundle = mlflow.artifacts.download_artifacts(f"{uri}/{local.BUNDLE}", dst_path=folder)
        except (MlflowException, OSError) as error:
            raise WavelensError(f"Cannot load {uri}: {error}") from error
        return StoredModel.load(Path(bundle))
