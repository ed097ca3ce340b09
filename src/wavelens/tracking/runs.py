"""A training as an MLflow run, which is open from its start: its curves are live."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import mlflow
import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Param

from wavelens.cache import fingerprint
from wavelens.models.storage import read_card
from wavelens.project import Project
from wavelens.task import Task, model_name
from wavelens.tracking.packaging import log_model
from wavelens.tracking.store import as_metrics, experiment_id, open_store
from wavelens.training.recipe import Recipe

if TYPE_CHECKING:
    from wavelens.models.cost import Cost
    from wavelens.training.loop import Epoch

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class TrainingRun:
    client: MlflowClient
    id: str

    @classmethod
    @contextmanager
    def start(cls, project: Project, task: Task, settings: Mapping[str, Any]) -> Iterator[Self]:
        """An exception leaves it failed, with the cause as its description."""
        client, examples = open_store(project.home), task.examples(project)
        experiment = experiment_id(client, project.home, model_name(task.name))
        workspace = fingerprint(project.root)[:8]
        # One run works in a folder at a time, so any that is still open there was killed.
        unfinished = f"attributes.status = 'RUNNING' AND tags.workspace = '{workspace}'"
        for killed in client.search_runs([experiment], unfinished):
            client.set_terminated(killed.info.run_id, "KILLED")

        tags, name = {"workspace": workspace}, _name(task, settings, len(examples))
        if trial_name := os.environ.get("DVC_EXP_NAME"):
            tags["dvc_experiment"], name = trial_name, f"{trial_name}: {name}"
        run = cls(client, client.create_run(experiment, tags=tags, run_name=name).info.run_id)
        try:
            run._log_inputs(settings, examples, project.table(task.name).relative_to(project.root))
            yield run
        except BaseException as error:
            client.set_tag(run.id, "mlflow.note.content", f"{type(error).__name__}: {error}"[:2000])
            client.set_terminated(run.id, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        client.set_terminated(run.id)

    @classmethod
    def of_model(cls, project: Project, task: Task) -> Self:
        """The run that made the project's model: the registered one, if several made the same."""
        client, model = open_store(project.home), project.model(task.name)
        experiment = experiment_id(client, project.home, model_name(task.name))
        if found := client.search_runs([experiment], f"tags.identity = '{_identity(model)}'"):
            return cls(client, max(found, key=lambda run: "model_uri" in run.data.tags).info.run_id)
        # It was trained with another store, and came here through DVC.
        with cls.start(project, task, read_card(model)["settings"]) as run:
            run.complete(model, project.report(task.name))
        return run

    def log_epoch(self, epoch: "Epoch") -> None:
        values = {"loss": epoch.loss, "validation_error": epoch.validation_error}
        self.client.log_batch(self.id, as_metrics(values, epoch.number))

    def log_cost(self, cost: "Cost") -> None:
        self.client.log_batch(self.id, as_metrics(asdict(cost)))

    def complete(self, model: Path, report: Path) -> None:
        """Add the epochs that an earlier run trained, and mark it as the model's run."""
        logged = {metric.step for metric in self.client.get_metric_history(self.id, "loss")}
        epochs = pd.read_csv(report / "training.csv", index_col="epoch").drop(logged)
        earlier = [as_metrics(values, step) for step, values in epochs.to_dict("index").items()]
        self.client.log_batch(self.id, [metric for epoch in earlier for metric in epoch])
        card = read_card(model)
        for key in ("simulated", "data_hash"):
            self.client.set_tag(self.id, key, str(card[key]))
        self.client.set_tag(self.id, "identity", _identity(model))

    def log_results(self, model: Path, report: Path) -> None:
        """The test split's metrics and figures, and the model itself, unless it has them."""
        if "model_uri" in self.client.get_run(self.id).data.tags:
            return
        test = json.loads((report / "metrics.json").read_bytes())
        del test["simulated"]
        with mlflow.start_run(self.id):
            self.client.log_batch(self.id, as_metrics(test))
            mlflow.log_artifacts(str(report / "test"), "test")
            mlflow.set_tag("model_uri", log_model(model))

    def attach(self, file: Path) -> None:
        self.client.log_artifact(self.id, str(file))

    def _log_inputs(self, settings: Mapping[str, Any], examples: pd.DataFrame, table: Path) -> None:
        splits = {split: examples[examples.split == split] for split in SPLITS}
        shown = {**settings, "split": " / ".join(f"{len(rows)} {n}" for n, rows in splits.items())}
        self.client.log_batch(self.id, params=[Param(k, str(value)) for k, value in shown.items()])
        inputs = [
            DatasetInput(_dataset(split, rows, table), [InputTag("mlflow.data.context", split)])
            for split, rows in splits.items()
        ]
        self.client.log_inputs(self.id, inputs)


def _name(task: Task, settings: Mapping[str, Any], examples: int) -> str:
    """Such as "default, width 64, on 1080 examples"."""
    preset: Recipe = task.presets[settings["preset"]]
    changes = [
        f"{key} {value}"
        for key, value in settings.items()
        if json.dumps(value) != json.dumps(getattr(preset, key))
    ]
    return ", ".join([preset.preset, *changes])[:150] + f", on {examples} examples"


def _dataset(name: str, rows: pd.DataFrame, table: Path) -> Dataset:
    digest = fingerprint(rows.to_numpy().tolist())[:8]
    source, profile = json.dumps({"uri": str(table)}), json.dumps({"num_rows": len(rows)})
    return Dataset(name, digest, "local", source, profile=profile)


def _identity(model: Path) -> str:
    """Of its data, settings and code; not of the weights' last digits."""
    return fingerprint(read_card(model))
