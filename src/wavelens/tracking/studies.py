"""Optuna studies that workers share, and that are safe to kill."""

import json
import logging
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import RandomSampler, TPESampler
from optuna.storages import BaseStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, Trial, TrialState
from sqlalchemy import NullPool

from wavelens.common.locks import locked
from wavelens.tracking.servers import STUDIES, connecting, server_url

JOURNAL = "optuna.journal"
RANDOM_TRIALS = 8
MOST_PASSED_OVER = 100  # proposals in a row, after which the space counts as used up
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)

Choice = dict[str, Any]  # a value for each key of the space
Report = Callable[[int, float], bool]  # of the error after an epoch; true means stop
Objective = Callable[[Choice, Report], tuple[float, dict[str, Any]]]

optuna.logging.set_verbosity(logging.ERROR)
# Enqueued choices, journal files and the constant liar are marked so, though long in use.
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)


@dataclass(frozen=True)
class Outcome:
    number: int
    choice: Choice
    error: float  # of a pruned trial, its last
    pruned: bool
    notes: dict[str, Any]

    @classmethod
    def of(cls, trial: FrozenTrial) -> "Outcome":
        error = math.inf if trial.value is None else trial.value
        pruned = trial.state == TrialState.PRUNED
        return cls(trial.number, _decoded(trial.params), error, pruned, trial.user_attrs)


@dataclass(frozen=True)
class Search:
    """TPE proposes. What is invalid or has been tried is passed over, as a failed trial."""

    home: Path
    name: str
    space: dict[str, Any]  # by key: a list of choices, or a range with `low`, `high` and `log`
    is_valid: Callable[[Choice], bool]
    epochs: int
    prune: bool

    def prepare(self, first: Choice, budget: int) -> None:
        """Create or reopen the study, with no worker running. Trials that a kill cut off fail.

        `first` is tried first, if it lies in the space. One within the budget is tried whole.
        """
        study, distributions = self._study(), self._distributions()
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(trial.number, state=TrialState.FAIL)
        queue = [_encoded(first)] if all(map(self._holds, first, first.values())) else []
        if self._size() <= budget:
            choices = (getattr(each, "choices", ()) for each in distributions.values())
            queue += [dict(zip(distributions, values, strict=True)) for values in product(*choices)]
        known = [trial.params for trial in study.get_trials(states=FINISHED)]
        known += [
            t.system_attrs["fixed_params"] for t in study.get_trials(states=[TrialState.WAITING])
        ]
        for params in queue:
            if params not in known and self.is_valid(_decoded(params)):
                study.enqueue_trial(params)
                known.append(params)

    def outcomes(self) -> list[Outcome]:
        return [Outcome.of(trial) for trial in self._study().get_trials(states=FINISHED)]

    def importances(self) -> dict[str, float]:
        """Each key's share in the spread of the errors; none, with too few trials to tell."""
        study = self._study()
        if len({each.value for each in study.get_trials(states=[TrialState.COMPLETE])}) < 3:
            return {}
        return optuna.importance.get_param_importances(study)

    def remembered(self, key: str, work: Callable[[], float]) -> float:
        """The result of other work for this study, which a resumed one does not repeat."""
        study = self._study()
        if (value := study.user_attrs.get(key)) is None:
            study.set_user_attr(key, value := work())
        return float(value)

    def run_one(self, objective: Objective, budget: int) -> Outcome | None:
        """Run the next trial. Returns None once the study has `budget`, or has tried everything."""
        study = self._study()
        with locked(self.home / f"{JOURNAL}.ask.lock"):
            trial = self._next_trial(study, budget)
        if trial is None:
            return None

        pruned = False

        def report(epoch: int, error: float) -> bool:
            nonlocal pruned
            trial.report(error, epoch)
            pruned = epoch < self.epochs and trial.should_prune()
            return pruned

        error, notes = objective(_decoded(trial.params), report)
        for key, value in notes.items():
            trial.set_user_attr(key, value)
        told = study.tell(trial, state=TrialState.PRUNED) if pruned else study.tell(trial, error)
        return Outcome.of(told)

    def _next_trial(self, study: optuna.Study, budget: int) -> Trial | None:
        taken = [each.params for each in study.get_trials(states=[*FINISHED, TrialState.RUNNING])]
        all_queued = self._size() <= budget
        # By the count, or a resumed study would propose the same again.
        seed = len(study.get_trials(deepcopy=False))
        study.sampler = TPESampler(n_startup_trials=RANDOM_TRIALS, constant_liar=True, seed=seed)
        for attempt in range(MOST_PASSED_OVER if len(taken) < budget else 0):
            if all_queued and not study.get_trials(states=[TrialState.WAITING]):
                break
            trial = study.ask(self._distributions())
            if trial.params not in taken and self.is_valid(_decoded(trial.params)):
                return trial
            study.tell(trial, state=TrialState.FAIL)
            study.sampler = RandomSampler(seed + attempt)  # TPE would insist
        return None

    def _study(self) -> optuna.Study:
        halving = optuna.pruners.SuccessiveHalvingPruner(
            max(self.epochs // 8, 1), reduction_factor=3
        )
        pruner = halving if self.prune else optuna.pruners.NopPruner()
        return optuna.create_study(
            storage=open_storage(self.home),
            study_name=self.name,
            direction="minimize",
            pruner=pruner,
            load_if_exists=True,
        )

    def _distributions(self) -> dict[str, BaseDistribution]:
        def distribution(values: Any) -> BaseDistribution:
            if isinstance(values, list):
                return CategoricalDistribution(list(map(_category, values)))
            whole = isinstance(values.low, int) and isinstance(values.high, int)
            kind: Any = IntDistribution if whole else FloatDistribution
            ranged: BaseDistribution = kind(values.low, values.high, log=values.log)
            return ranged

        return {key: distribution(values) for key, values in self.space.items()}

    def _size(self) -> float:
        return math.prod(len(v) if isinstance(v, list) else math.inf for v in self.space.values())

    def _holds(self, key: str, value: Any) -> bool:
        values = self.space[key]
        if isinstance(values, list):
            return value in values
        return isinstance(value, int | float) and bool(values.low <= value <= values.high)


def open_storage(home: Path) -> BaseStorage:
    if url := server_url(STUDIES):
        with connecting(STUDIES):
            # With no pool, so that a forked worker shares no connection with its parent.
            return RDBStorage(url, {"poolclass": NullPool})
    # Optuna's own lock is a file that a killed worker leaves behind.
    lock: Any = FileLock(home / f"{JOURNAL}.lock")
    return JournalStorage(JournalFileBackend(str(home / JOURNAL), lock))


def _category(value: Any) -> Any:
    """Optuna's categories are plain values, so lists go in as JSON."""
    return json.dumps(value) if isinstance(value, list) else value


def _encoded(choice: Choice) -> Choice:
    return {key: _category(value) for key, value in choice.items()}


def _decoded(params: Choice) -> Choice:
    def decoded(value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) and value.startswith("[") else value

    return {key: decoded(value) for key, value in params.items()}
