"""The steps that every task's model goes through: training, evaluation and judgement."""

import json
import timeit
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd
import torch

from wavelens import __version__
from wavelens.cache import Cache, fingerprint
from wavelens.common.files import list_files, write_csv
from wavelens.common.parallel import CLUSTER, usable_cores
from wavelens.evaluation.figures import draw_learning
from wavelens.evaluation.promotion import Decision, decide
from wavelens.evaluation.report import Section, save_sections
from wavelens.evaluation.settings import PromotionSettings
from wavelens.models.cost import cost_of
from wavelens.models.storage import StoredModel
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.task import Task
from wavelens.tracking.registry import Registry
from wavelens.tracking.runs import TrainingRun
from wavelens.training.devices import pick_device
from wavelens.training.loop import Callbacks, Epoch
from wavelens.training.recipe import Recipe


def train_model(
    project: Project, task: Task, settings: Recipe, callbacks: Callbacks
) -> tuple[StoredModel, list[Epoch]]:
    model, history = task.train(project, settings, callbacks)
    model.card.update(task=task.name, wavelens=__version__)
    return model, history


def train_and_save(project: Project, task: Task, settings: Recipe, run: TrainingRun) -> list[Epoch]:
    """Train the task's model and save it, resuming from its checkpoint if there is one."""
    checkpoint = _checkpoint(project, task, settings)
    model, history = train_model(project, task, settings, Callbacks(checkpoint, run.log_epoch))
    model.save(project.model(task.name))
    epochs = pd.DataFrame(map(asdict, history)).rename(columns={"number": "epoch"})
    write_csv(epochs, project.report(task.name) / "training.csv")
    run.log_cost(cost_of(task.one_inference(model)))
    run.complete(project.model(task.name), project.report(task.name))
    checkpoint.unlink(missing_ok=True)
    return history


def evaluate_model(project: Project, task: Task) -> dict[str, float]:
    """Score the saved model on the test split, and save the metrics and the report's sections."""
    model, reports = StoredModel.load(project.model(task.name)), project.report(task.name)
    metrics, sections = task.evaluate(model, project, folder := reports / "test")
    draw_learning(pd.read_csv(reports / "training.csv"), task.error, folder / "learning.png")
    save_sections([*sections, Section("Learning curves", figure="learning.png")], folder)
    marked = {**metrics, "simulated": model.card["simulated"]}
    (reports / "metrics.json").write_text(json.dumps(marked, indent=2) + "\n")
    return marked


def judge_version(project: Project, task: Task, version: int, rule: PromotionSettings) -> str:
    """Judge a version against the champion, which it replaces if it wins. Returns the decision."""
    registry, score = Registry(project.home, task.name), partial(task.score, project=project)

    def judge(champion: int | None) -> Decision:
        theirs = score(registry.load(champion)) if champion else None
        return decide(score(registry.load(version)), theirs, rule)

    return registry.settle(version, judge)


def trainings_at_once(total: int, wanted: int | None = None) -> tuple[int, int]:
    """How many run side by side, and the threads of each: one a core, or one in all on a GPU."""
    cluster, on_gpu = CLUSTER.get(), pick_device().type == "cuda"
    count = wanted or min(cluster.workers() if cluster else 1 if on_gpu else usable_cores(), total)
    return count, 1 if cluster else max(usable_cores() // count, 1)


def prepare_worker(project: Project, threads: int) -> None:
    """Set a worker's threads, and tell it of the user's own models: Dask's do not inherit them."""
    torch.set_num_threads(threads)
    Params.load(project.params)  # which declares them


def latency_ms(task: Task, model: StoredModel) -> float:
    return 1000 * min(timeit.repeat(task.one_inference(model), number=1))


def examples_digest(project: Project, task: Task) -> str:
    return Cache(project.cache).digest(list_files([project.processed(task.name)]))


def _checkpoint(project: Project, task: Task, settings: Recipe) -> Path:
    """Those of other data or settings will never be resumed, and are removed."""
    training = fingerprint(examples_digest(project, task), settings, __version__)
    checkpoint = project.scratch / "checkpoints" / f"{task.name}-{training}.safetensors"
    for other in set(checkpoint.parent.glob(f"{task.name}-*")) - {checkpoint}:
        other.unlink()
    return checkpoint
