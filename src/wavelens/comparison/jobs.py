"""One model with one seed: trained, scored, and remembered, so that a comparison resumes."""

import json
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from wavelens import __version__
from wavelens.cache import fingerprint
from wavelens.common.files import replacing
from wavelens.evaluation.promotion import Measure
from wavelens.models.cost import cost_of
from wavelens.models.own import source_of
from wavelens.pipeline.training import examples_digest, latency_ms, prepare_worker, train_model
from wavelens.project import Project
from wavelens.task import Task, task_named
from wavelens.training.loop import Callbacks
from wavelens.training.recipe import Recipe

RESULT, PICTURE = "result.json", "picture.png"


@dataclass(frozen=True)
class Plan:
    contenders: dict[str, Recipe]  # by name; differences are from the first
    seeds: int
    minutes: float | None  # that each training lasts, in place of its epochs
    also: Project | None  # a second project, all of whose examples are scored


@dataclass(frozen=True)
class Result:
    values: dict[str, float]
    error: Measure
    simulated: bool


@dataclass(frozen=True)
class Job:
    project: Project
    task: str
    name: str
    settings: Recipe
    plan: Plan
    folder: Path

    def result(self) -> Result | None:
        if not (self.folder / RESULT).exists():
            return None
        stored = json.loads((self.folder / RESULT).read_bytes())
        parts = pd.DataFrame(stored["parts"])
        return Result(stored["values"], Measure("", parts, stored["root"]), stored["simulated"])

    def run(self, threads: int) -> None:
        prepare_worker(self.project, threads)
        task, values, started = task_named(self.task), dict[str, Any](), time.perf_counter()
        self.folder.mkdir(parents=True, exist_ok=True)
        minutes = self.plan.minutes
        checkpoint = None if minutes else self.folder / "checkpoint.safetensors"
        callbacks = Callbacks(checkpoint, quiet=True, minutes=minutes, on_profile=values.update)
        model, history = train_model(self.project, task, self.settings, callbacks)
        values |= {"epochs": len(history), "training_s": time.perf_counter() - started}

        scores, error = task.comparison_scores(model, self.project, self.folder / PICTURE)
        if self.plan.also:
            elsewhere, _ = task.comparison_scores(model, self.plan.also, None, whole=True)
            scores |= {f"also_{name}": value for name, value in elsewhere.items()}
        cost = asdict(cost_of(task.one_inference(model)))
        cost["parameters"] = cost["parameters"] or sum(w.numel() for w in model.weights.values())
        result = {
            "values": scores | cost | {"latency_ms": latency_ms(task, model)} | values,
            "parts": error.parts.groupby("block").sum().reset_index().to_dict("list"),
            "root": error.root,
            "simulated": model.card["simulated"],
        }
        with replacing(self.folder / RESULT) as scratch:
            scratch.write_text(json.dumps(result), encoding="utf-8")
        if checkpoint:
            checkpoint.unlink(missing_ok=True)


def jobs_of(project: Project, task: Task, plan: Plan) -> list[Job]:
    """A job for each model and seed. Its folder is named by a hash of all that decides it."""
    data = [examples_digest(each, task) for each in (project, plan.also) if each]
    jobs = []
    for name, first in plan.contenders.items():
        code = __version__, source_of(getattr(first, "model", ""))
        for number in range(plan.seeds if first.depends_on_seed else 1):
            settings = replace(first, seed=first.seed + number)
            identity = fingerprint(data, settings, plan.minutes, code)
            folder = project.scratch / "comparisons" / identity
            jobs.append(Job(project, task.name, name, settings, plan, folder))
    return jobs
