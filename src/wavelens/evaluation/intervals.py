"""Conformal intervals, symmetric in the logarithm, and scaled to each case's difficulty."""

import math

import numpy as np

from wavelens.common.arrays import Array

COVERAGE = 0.9


def conformal_width(
    estimated: Array, measured: Array, difficulty: Array, independent: int
) -> float:
    """The half-width, in log height, that holds COVERAGE of held-out errors.

    Errors of one block of time are alike, so the allowance for a small sample goes by the number
    of independent ones. With too few for any quantile to vouch for, the worst error is doubled.

    Args:
        estimated: Heights of held-out examples, in metres.
        measured: The buoy's heights for them, in metres.
        difficulty: What each one's error is taken to be proportional to.
        independent: The number of blocks of time among them.

    Returns:
        The half-width for a difficulty of 1.
    """
    errors = np.abs(np.log(estimated / measured)) / difficulty
    level = math.ceil((independent + 1) * COVERAGE) / independent
    return float(np.quantile(errors, level, method="higher") if level <= 1 else 2 * errors.max())
