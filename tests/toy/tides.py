"""A whole task, in another package: the water level from a pressure gauge, by a straight line."""

from dataclasses import asdict
from typing import ClassVar

import pandas as pd
import pandera.pandas as pa
import torch
from prefect import flow

from wavelens.cache import fingerprint
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.evaluation.report import Section
from wavelens.models.storage import StoredModel
from wavelens.project import Project
from wavelens.task import Task
from wavelens.training.loop import fit
from wavelens.training.recipe import Recipe


@flow
def gather(project: Project):
    rows = pd.concat(map(pd.read_csv, sorted((project.raw / "gauge").glob("*.csv"))))
    rows["split"] = [["train", "train", "validation", "test"][n % 4] for n in range(len(rows))]
    rows.to_parquet(project.table("tides"), index=False)
    return f"{len(rows)} readings."


def errors(line, rows):
    pressure, level = torch.tensor(rows[["pressure", "level"]].to_numpy("f4")).split(1, dim=1)
    return (line(pressure) - level)[:, 0]


def restored(model):
    line = torch.nn.Linear(1, 1).requires_grad_(False)
    line.load_state_dict(model.weights)
    return line


class Levels:
    def __init__(self, examples):
        self.train, self.validation = (
            examples[examples.split == s] for s in ("train", "validation")
        )

    def __len__(self):
        return len(self.train)

    def batch(self, examples):
        return (examples,)

    def loss(self, line, batch):
        return errors(line, self.train)[batch[0]].square().mean()

    def validation_error(self, line):
        return errors(line, self.validation).abs().mean().item()


class Tides(Task):
    name, error, needs = "tides", "MAE (m)", "readings in data/raw/gauge"
    presets: ClassVar = {"default": Recipe(epochs=30, batch_size=4, learning_rate=0.2)}
    folders = editable = ("gauge",)
    stages: ClassVar = {"gather": "tides:gather"}
    outputs: ClassVar = {"level": "float"}

    def schema(self):
        return pa.DataFrameSchema({"level": pa.Column(float, pa.Check.lt(20))}, name="readings")

    def train(self, project, settings, watch):
        examples = self.examples(project)
        line, history = fit(
            lambda: torch.nn.Linear(1, 1), Levels(examples), settings, torch.device("cpu"), watch
        )
        card = {
            "settings": asdict(settings),
            "simulated": True,
            "data_hash": fingerprint(examples.to_csv()),
        }
        return StoredModel(card, line.state_dict()), history

    def evaluate(self, model, project, folder):
        test = self.examples(project).query("split == 'test'")
        metrics = {"mae": errors(restored(model), test).abs().mean().item()}
        return metrics, [Section("Level", self.summarise(metrics))]

    def score(self, model, project):
        test = self.examples(project).query("split == 'test'")

        def measure(name, misses):
            return Measure(
                name, pd.DataFrame({"block": test.index, "loss": abs(misses), "weight": 1})
            )

        ours = measure("MAE", errors(restored(model), test).numpy())
        mean = measure("the mean", (test.level - test.level.mean()).to_numpy())
        return Scores(error=ours, baseline=mean, guarded=ours, simulated=True)

    def summarise(self, metrics):
        return f"The level is off by {metrics['mae']:.2f} m."

    def one_inference(self, model):
        return lambda: restored(model)(torch.ones(1, 1))

    def serve(self, model):
        def levels(paths):
            rows = pd.concat(map(pd.read_csv, paths)).assign(level=0)
            return pd.DataFrame({"level": errors(restored(model), rows).numpy()}), []

        return levels
