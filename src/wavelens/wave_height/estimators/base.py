"""What every estimator of height offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from wavelens.common.arrays import Array
from wavelens.radar.record import Record
from wavelens.training.loop import Callbacks, Epoch
from wavelens.wave_height.builtin import Builtin
from wavelens.wave_height.card import HeightCard
from wavelens.wave_height.estimates import Estimates
from wavelens.wave_height.records import Labelled, Zones, by_zone, zone_labels
from wavelens.wave_height.settings import Settings


@dataclass(frozen=True)
class TrainingSet:
    labelled: Sequence[Labelled]
    fold: Array  # of each recording; folds below `settings.members` are held out in turn
    settings: Settings
    antenna_height_m: float
    builtin: Builtin | None

    @property
    def recordings(self) -> list[Zones]:
        return [each.zones for each in self.labelled]

    @cached_property
    def zone_hs(self) -> Array:
        return zone_labels(self.labelled)

    @cached_property
    def zone_fold(self) -> Array:
        return by_zone(self.labelled, self.fold)


class Fitted(NamedTuple):
    estimator: "Estimator"
    by_fold: Sequence["Estimator"]  # each has not learnt from its fold, and so shows honest errors
    history: list[Epoch]


class Estimator(ABC):
    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingSet, callbacks: Callbacks) -> Fitted: ...

    @classmethod
    @abstractmethod
    def restore(cls, card: HeightCard, weights: dict[str, Tensor]) -> Self: ...

    @abstractmethod
    def weights(self) -> dict[str, Tensor]: ...

    @abstractmethod
    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        """The heights of all the recordings' zones, end to end."""

    def contributions(self, record: Record) -> tuple[Array, Array] | None:
        """The points that it draws from and the score of each, if it attends to points."""
        return None


class Regressor(Estimator):
    """An estimator that is fitted in a single step, to a row of numbers for each zone."""

    @classmethod
    @abstractmethod
    def rows_of(
        cls, recordings: Sequence[Zones], settings: Settings, antenna_height_m: float
    ) -> Array: ...

    @classmethod
    @abstractmethod
    def regress(cls, rows: Array, hs: Array, fold: Array, seed: int) -> dict[str, Array]:
        """Fit rows to heights in metres, and return the parameters. `fold` is for choosing."""

    @abstractmethod
    def heights(self, rows: Array) -> Array: ...

    def __init__(
        self, parameters: dict[str, Array], settings: Settings, antenna_height_m: float
    ) -> None:
        self.parameters, self.reading = parameters, (settings, antenna_height_m)

    @classmethod
    def fit(cls, data: TrainingSet, callbacks: Callbacks) -> Fitted:
        reading, hs, fold = (data.settings, data.antenna_height_m), data.zone_hs, data.zone_fold
        rows = cls.rows_of(data.recordings, *reading)

        def fitted(kept: Array) -> Regressor:
            return cls(cls.regress(rows[kept], hs[kept], fold[kept], data.settings.seed), *reading)

        whole = fitted(fold >= 0)
        by_fold = [fitted(fold != number) for number in range(data.settings.members)]
        held_out = np.concatenate(
            [(each.heights(rows) - hs)[fold == number] for number, each in enumerate(by_fold)]
        )
        loss = float(np.mean((whole.heights(rows) - hs) ** 2))
        return Fitted(whole, by_fold, [Epoch(1, loss, float(np.sqrt(np.mean(held_out**2))))])

    @classmethod
    def restore(cls, card: HeightCard, weights: dict[str, Tensor]) -> Self:
        parameters = {name: tensor.numpy() for name, tensor in weights.items()}
        return cls(parameters, card.settings, card.antenna_height_m)

    def weights(self) -> dict[str, Tensor]:
        return {name: torch.tensor(values) for name, values in self.parameters.items()}

    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        return Estimates.of(self.heights(self.rows_of(recordings, *self.reading)))
