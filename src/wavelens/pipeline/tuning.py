"""Search a task's settings, on validation data alone."""

import json
import math
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wavelens import __version__
from wavelens.cache import fingerprint
from wavelens.common.parallel import in_workers
from wavelens.errors import TrainingError, WavelensError
from wavelens.evaluation.figures import draw_error_against_latency
from wavelens.pipeline.confirmation import confirm, could_gain
from wavelens.pipeline.training import (
    examples_digest,
    latency_ms,
    prepare_worker,
    train_model,
    trainings_at_once,
)
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.task import Task, model_name
from wavelens.tracking.nested import ParentRun
from wavelens.tracking.studies import Choice, Outcome, Report, Search
from wavelens.training.devices import pick_device
from wavelens.training.loop import Callbacks, Epoch

CANDIDATES = 3  # of the best trials, that are trained again


@dataclass(frozen=True)
class Worker:
    project: Project
    params: Params
    task: Task
    search: Search
    deadline: float
    threads: int

    def parent_run(self) -> ParentRun:
        return ParentRun(self.project.home, model_name(self.task.name), "study", self.search.name)

    def work(self) -> None:
        parent = self.parent_run()
        while time.time() < self.deadline:
            outcome = self.search.run_one(self._train, self.params.tune.trials)
            if outcome is None:
                return
            metrics = {"validation_error": outcome.error, **outcome.notes}
            state = "pruned" if outcome.pruned else "complete"
            parent.add(f"trial {outcome.number}", settings_of(outcome.choice), metrics, state=state)
            print(describe(outcome), file=sys.stderr, flush=True)

    def error_of(self, settings: dict[str, Any]) -> float:
        """The validation error of a whole training with these changes, outside the trials."""

        def train() -> float:
            error, _ = self._train(settings, lambda *_: False)
            self.parent_run().add(
                "confirming", settings, {"validation_error": error}, state="extra"
            )
            print(f"Confirming ({_listed(settings)}): {error:.3f}.", file=sys.stderr, flush=True)
            return min(error, sys.float_info.max)

        return self.search.remembered(json.dumps(settings, sort_keys=True), train)

    def _train(self, choice: Choice, report: Report) -> tuple[float, dict[str, Any]]:
        prepare_worker(self.project, self.threads)
        errors = []

        def after_epoch(epoch: Epoch) -> bool:
            errors.append(epoch.validation_error)
            return report(epoch.number, min(errors))  # early epochs are noisy

        task, started = self.task, time.perf_counter()
        settings = self.params.changed(task.name, settings_of(choice)).of(task.name)
        try:
            model, history = train_model(
                self.project, task, settings, Callbacks(None, after_epoch, quiet=True)
            )
        except TrainingError:
            return math.inf, {}
        notes = {"training_s": time.perf_counter() - started, "latency_ms": latency_ms(task, model)}
        return history[-1].validation_error, notes


def tune(project: Project, params: Params, task: Task) -> tuple[str, dict[str, Any]]:
    """A summary, and the changes that clearly gain, if any do.

    A study resumes while its data and space are the same.
    """
    search, present = _search(project, params, task)
    search.prepare(present, params.tune.trials)
    count, threads = trainings_at_once(params.tune.trials, params.tune.workers)
    deadline = time.time() + 60 * (params.tune.minutes or math.inf)
    worker = Worker(project, params, task, search, deadline, threads)
    parent = worker.parent_run()  # before workers race to create it
    list(in_workers(Worker.work, [worker] * count, count))

    outcomes = search.outcomes()
    complete = [each for each in outcomes if not each.pruned and math.isfinite(each.error)]
    if not outcomes:
        raise WavelensError(
            f"No trial ran: no choice in tune.{task.name} is valid, or time ran out."
        )
    if not complete:
        raise WavelensError("No trial finished. Give the study more time, or lower learning_rate.")
    complete.sort(key=lambda outcome: outcome.error)
    best, verdict, gains = _confirmed(worker, count, complete, present)
    _conclude(parent, search, task, best, complete, verdict)
    pruned = sum(outcome.pruned for outcome in outcomes)
    summary = f"Study {search.name}: {len(outcomes)} trials, {pruned} of them pruned."
    changes = settings_of(best.choice) if gains else {}
    return f"{summary} The best:\n{describe(best)}\n{verdict}", changes


def _search(project: Project, params: Params, task: Task) -> tuple[Search, Choice]:
    """The study, and the present settings as a choice in its space."""
    spaces, base = params.tune.spaces(task.name), params.of(task.name)
    space = spaces.gpu if pick_device().type == "cuda" else spaces.cpu
    if not space or not all(space.values()):
        raise WavelensError(f"tune.{task.name} must give each of its settings some values.")
    fixed, present = json.loads(json.dumps(asdict(base))), {}
    for key in space:
        if unknown := set(_names(key)) - fixed.keys():
            raise WavelensError(f"tune.{task.name}: {min(unknown)} is no setting, or comes twice.")
        values = [fixed.pop(name) for name in _names(key)]
        present[key] = values if len(values) > 1 else values[0]
    identity = fingerprint(examples_digest(project, task), space, fixed, __version__)
    name, is_valid = (
        f"{model_name(task.name)}-{identity[:8]}",
        partial(_is_valid, params, task.name),
    )
    return Search(project.home, name, space, is_valid, base.epochs, params.tune.prune), present


def _is_valid(params: Params, task: str, choice: Choice) -> bool:
    try:
        params.changed(task, settings_of(choice))
    except (WavelensError, ValueError, TypeError):
        return False
    return True


def _confirmed(
    worker: Worker, count: int, ranked: list[Outcome], present: Choice
) -> tuple[Outcome, str, bool]:
    """The best trial, the verdict on it in words, and whether it clearly gains."""
    tried = [each.error for each in ranked if each.choice == present]
    present_error = tried[0] if tried else worker.error_of(settings_of(present))
    candidates = [each for each in ranked[:CANDIDATES] if could_gain(each.error, present_error)]
    if not candidates:
        return ranked[0], f"The present settings are about as good, at {present_error:.3f}.", False

    first_seed = worker.params.of(worker.task.name).seed + 1
    seeds = range(first_seed, first_seed + worker.params.tune.confirming_seeds)
    choices = [present, *(each.choice for each in candidates)]
    runs = [settings_of(choice) | {"seed": seed} for choice in choices for seed in seeds]
    errors = list(in_workers(worker.error_of, runs, count))
    of_present, *of_candidates = np.reshape(errors, (len(choices), -1)).tolist()
    verdict = confirm(of_present, of_candidates)
    return candidates[verdict.best], str(verdict), verdict.is_clear


def _conclude(
    parent: ParentRun,
    search: Search,
    task: Task,
    best: Outcome,
    complete: list[Outcome],
    verdict: str,
) -> None:
    importances = {
        f"importance of {' and '.join(_names(key))}": share
        for key, share in search.importances().items()
    }
    trials = pd.DataFrame(
        {each.number: {"error": each.error, **each.notes, **each.choice} for each in complete}
    ).T.rename_axis("trial")
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "error_against_latency.png"), Path(folder, "trials.csv")
        draw_error_against_latency(trials, task.error, files[0])
        trials.to_csv(files[1])
        metrics = {"validation_error": best.error, **importances}
        parent.conclude(metrics, *files, best_trial=describe(best), verdict=verdict)


def settings_of(choice: Choice) -> dict[str, Any]:
    """A key such as "heads, width" sets several settings at once."""
    settings: dict[str, Any] = {}
    for key, value in choice.items():
        names = _names(key)
        settings.update(zip(names, value if len(names) > 1 else [value], strict=True))
    return settings


def describe(outcome: Outcome) -> str:
    result = f"{'pruned at' if outcome.pruned else 'validation error'} {outcome.error:.3f}"
    if latency := outcome.notes.get("latency_ms"):
        result += f", latency {latency:.1f} ms"
    return f"Trial {outcome.number} ({_listed(settings_of(outcome.choice))}): {result}."


def _names(key: str) -> list[str]:
    return [name.strip() for name in key.split(",")]


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in settings.items()
    )
