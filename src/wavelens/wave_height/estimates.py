"""Heights as a model gives them, before they have intervals."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from wavelens.common.arrays import Array

HS_LIMITS_M = 0.01, 30.0
ERROR_FLOOR_HS_M = 0.8  # below this, errors stop shrinking with the height


@dataclass(frozen=True)
class Estimates:
    """A value for each zone."""

    hs: Array
    difficulty: Array  # what the error of log height is taken to be proportional to
    # Where a zone is unlike those of training, its height falls back toward the built-in model's.
    fallback_share: Array
    fallback_width: Array  # that share of the built-in model's interval, in log height

    @classmethod
    def of(
        cls,
        hs: ArrayLike,
        difficulty: ArrayLike = 1,
        fallback_share: ArrayLike = 0,
        fallback_width: ArrayLike = 0,
    ) -> Self:
        bounded = np.clip(np.asarray(hs, float), *HS_LIMITS_M)
        grown = np.multiply(difficulty, np.sqrt(1 + (ERROR_FLOOR_HS_M / bounded) ** 2))
        return cls(*np.broadcast_arrays(bounded, grown, fallback_share, fallback_width))

    def zones(self) -> list["Estimate"]:
        return [Estimate(*map(float, each)) for each in zip(*vars(self).values(), strict=True)]


@dataclass(frozen=True)
class Estimate:
    """The values of `Estimates` for one zone, or for the mean of several."""

    hs: float
    difficulty: float
    fallback_share: float
    fallback_width: float

    @classmethod
    def mean(cls, zones: list[Self]) -> Self:
        return cls(*np.mean([list(vars(zone).values()) for zone in zones], axis=0).tolist())

    def interval(self, width: float) -> tuple[float, float]:
        """The ends in metres, if errors of log height stay within `width` times the difficulty."""
        log_width = np.hypot(width * self.difficulty, self.fallback_width)
        factor = float(np.exp(min(log_width, np.log(100))))
        return self.hs / factor, min(self.hs * factor, HS_LIMITS_M[1])
