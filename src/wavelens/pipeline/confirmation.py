"""Whether a study's best settings beat the present ones, or only had luck."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

LEAST_GAIN = 0.03  # of the error; less could be the luck of the validation examples
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Verdict:
    best: int  # among the candidates
    error: float
    present_error: float
    noise: float  # the gain that chance could give

    @property
    def is_clear(self) -> bool:
        return self.present_error - self.error > self.noise

    def __str__(self) -> str:
        return (
            f"Over fresh seeds its error is {self.error:.3f}, against {self.present_error:.3f} for "
            f"the present settings. A gain of up to {self.noise:.3f} could be noise."
        )


def could_gain(error: float, present_error: float) -> bool:
    return error < (1 - LEAST_GAIN) * present_error


def confirm(present: Sequence[float], candidates: Sequence[Sequence[float]]) -> Verdict:
    """From the errors of each over the same fresh seeds: a one-sided t-test, with Bonferroni's
    allowance for having picked the best of several."""
    errors = np.nan_to_num([present, *candidates], posinf=1e6)  # a training may diverge
    means, seeds = errors.mean(axis=1), len(present)
    best = int(means[1:].argmin())
    standard_error = np.sqrt(errors[[0, best + 1]].var(axis=1, ddof=1).sum() / seeds)
    factor = stats.t.ppf(1 - (1 - CONFIDENCE) / len(candidates), 2 * seeds - 2)
    noise = max(factor * standard_error, LEAST_GAIN * means[0])
    return Verdict(best, float(means[best + 1]), float(means[0]), float(noise))
