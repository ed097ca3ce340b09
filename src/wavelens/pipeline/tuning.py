"""Search a task's settings, on validation data alone."""

import itertools
import math
import random
import sys
import time
from dataclasses import asdict, dataclass
from typing import Any

import torch

from wavelens import __version__
from wavelens.cache import fingerprint
from wavelens.errors import TrainingError, WavelensError
from wavelens.parallel import CLUSTER, in_workers, usable_cores
from wavelens.pipeline.training import examples_digest, latency_ms, train_model
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.settings.sections import Space
from wavelens.task import Task, model_name
from wavelens.tracking.studies import Choice, Outcome, Report, Search
from wavelens.tracking.trials import StudyLog
from wavelens.training.devices import pick_device
from wavelens.training.loop import Epoch, Watch

LARGEST_SPACE = 20_000


@dataclass(frozen=True)
class Worker:
    project: Project
    params: Params
    task: Task
    search: Search
    deadline: float
    threads: int

    def work(self) -> None:
        torch.set_num_threads(self.threads)
        log = StudyLog(self.project.home, model_name(self.task.name), self.search.name)
        while time.time() < self.deadline:
            outcome = self.search.run_one(self._trial, self.params.tune.trials)
            if outcome is None:
                return
            log.add(outcome)
            print(describe(outcome), file=sys.stderr, flush=True)

    def _trial(self, choice: Choice, report: Report) -> tuple[float, dict[str, Any]]:
        errors = []

        def after_epoch(epoch: Epoch) -> bool:
            errors.append(epoch.validation_error)
            return report(epoch.number, min(errors))  # early epochs are noisy

        task, started = self.task, time.perf_counter()
        settings = self.params.changed(task.name, settings_of(choice)).of(task.name)
        try:
            model, history = train_model(
                self.project, task, settings, Watch(None, after_epoch, quiet=True)
            )
        except TrainingError:
            return math.inf, {}
        notes = {"training_s": time.perf_counter() - started, "latency_ms": latency_ms(task, model)}
        return history[-1].validation_error, notes


def tune(project: Project, params: Params, task: Task) -> tuple[str, dict[str, Any]]:
    """A summary, and the best settings. A study resumes while its data and space are the same."""
    on_gpu = pick_device().type == "cuda"
    spaces = params.tune.spaces(task.name)
    space: Space = spaces.gpu if on_gpu else spaces.cpu
    choices = _valid_choices(space, params, task.name)
    base = params.of(task.name)
    fixed = {k: v for k, v in asdict(base).items() if k not in settings_of(choices[0])}
    identity = fingerprint(examples_digest(project, task), space, fixed, __version__)
    name = f"{model_name(task.name)}-{identity[:8]}"
    search = Search(project.home, name, choices, base.epochs, params.tune.prune)
    search.prepare()
    StudyLog(project.home, model_name(task.name), search.name)  # before workers race to create it

    cluster = CLUSTER.get()
    available = cluster.workers() if cluster else 1 if on_gpu else usable_cores()
    count = params.tune.workers or min(available, params.tune.trials)
    deadline = time.time() + 60 * (params.tune.minutes or math.inf)
    threads = 1 if cluster else max(usable_cores() // count, 1)
    worker = Worker(project, params, task, search, deadline, threads)
    list(in_workers(Worker.work, [worker] * count, count))

    outcomes = search.outcomes()
    complete = [each for each in outcomes if each.error is not None and math.isfinite(each.error)]
    if not complete:
        raise WavelensError("No trial finished. Give the study more time, or lower learning_rate.")
    best = min(complete, key=lambda outcome: outcome.error or 0)
    pruned = sum(outcome.state == "pruned" for outcome in outcomes)
    summary = f"Study {search.name}: {len(outcomes)} trials, {pruned} of them pruned."
    return f"{summary} The best:\n{describe(best)}", settings_of(best.choice)


def settings_of(choice: Choice) -> dict[str, Any]:
    """A key such as "heads, width" sets several settings at once."""
    settings: dict[str, Any] = {}
    for key, value in choice.items():
        names = [name.strip() for name in key.split(",")]
        settings.update(zip(names, value if len(names) > 1 else [value], strict=True))
    return settings


def describe(outcome: Outcome) -> str:
    settings = ", ".join(f"{key} {value}" for key, value in settings_of(outcome.choice).items())
    result = "pruned" if outcome.error is None else f"validation error {outcome.error:.3f}"
    if latency := outcome.notes.get("latency_ms"):
        result += f", latency {latency:.1f} ms"
    return f"Trial {outcome.number} ({settings}): {result}."


def _valid_choices(space: Space, params: Params, task: str) -> list[Choice]:
    """In random order, but with the present settings first if they are in the space."""
    if not space or not 0 < math.prod(map(len, space.values())) <= LARGEST_SPACE:
        raise WavelensError(f"tune.{task} must give between 1 and {LARGEST_SPACE:,} combinations.")
    choices, problem = [], ""
    for values in itertools.product(*space.values()):
        choice = dict(zip(space, values, strict=True))
        try:
            unchanged = params.changed(task, settings_of(choice)) == params
        except (WavelensError, ValueError, TypeError) as error:
            problem = str(error)
        else:
            choices.append((not unchanged, choice))
    if not choices:
        raise WavelensError(f"No combination in tune.{task} is valid. {problem}")
    random.Random(0).shuffle(choices)
    return [choice for _, choice in sorted(choices, key=lambda pair: pair[0])]
