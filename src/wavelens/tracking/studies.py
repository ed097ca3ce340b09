"""Optuna studies over a finite space, shared by workers and safe to kill."""

import json
import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.distributions import CategoricalDistribution
from optuna.storages import BaseStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, Trial, TrialState
from sqlalchemy import NullPool

from wavelens.locks import locked
from wavelens.tracking.servers import STUDIES, connecting, server_url

JOURNAL = "optuna.journal"
PROPOSALS = 20
RANDOM_TRIALS = 8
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
    error: float | None  # None if it was pruned or failed
    state: str
    notes: dict[str, Any]

    @classmethod
    def of(cls, trial: FrozenTrial) -> "Outcome":
        error = trial.value if trial.state == TrialState.COMPLETE else None
        return cls(
            trial.number, _decoded(trial.params), error, trial.state.name.lower(), trial.user_attrs
        )


@dataclass(frozen=True)
class Search:
    """Never tries a choice twice, nor one outside `choices`. The first of those is tried first."""

    home: Path
    name: str
    choices: list[Choice]
    epochs: int
    prune: bool

    def prepare(self) -> None:
        """Create or reopen the study, with no worker running. Trials that a kill cut off fail."""
        study = self._study()
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(trial.number, state=TrialState.FAIL)

    def outcomes(self) -> list[Outcome]:
        return [Outcome.of(trial) for trial in self._study().get_trials(states=FINISHED)]

    def run_one(self, objective: Objective, budget: int) -> Outcome | None:
        """None once the study has `budget` trials, or has tried everything."""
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

    def _next_trial(self, study: optuna.Study, budget: int) -> Trial | None:
        taken = study.get_trials(states=[*FINISHED, TrialState.RUNNING])
        encoded = [_encoded(choice) for choice in self.choices]
        untried = [choice for choice in encoded if all(choice != trial.params for trial in taken)]
        if len(taken) >= budget or not untried:
            return None
        space: dict[str, Any] = {
            key: CategoricalDistribution(sorted({choice[key] for choice in encoded}))
            for key in encoded[0]
        }
        # TPE proposes on a copy, so that its repeats and invalid choices leave no trace.
        sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=len(taken))
        copy = optuna.create_study(sampler=sampler)
        copy.add_trials([trial for trial in taken if trial.state in FINISHED])
        proposals = (copy.ask(space).params for _ in range(PROPOSALS if taken else 0))
        study.enqueue_trial(next((each for each in proposals if each in untried), untried[0]))
        return study.ask(space)


def open_storage(home: Path) -> BaseStorage:
    if url := server_url(STUDIES):
        with connecting(STUDIES):
            # With no pool, so that a forked worker shares no connection with its parent.
            return RDBStorage(url, {"poolclass": NullPool})
    # Optuna's own lock is a file that a killed worker leaves behind.
    lock: Any = FileLock(home / f"{JOURNAL}.lock")
    return JournalStorage(JournalFileBackend(str(home / JOURNAL), lock))


def _encoded(choice: Choice) -> Choice:
    """Optuna's categories are plain values, so lists go in as JSON."""
    return {k: json.dumps(v) if isinstance(v, list) else v for k, v in choice.items()}


def _decoded(params: Choice) -> Choice:
    return {k: json.loads(v) if str(v).startswith("[") else v for k, v in params.items()}
