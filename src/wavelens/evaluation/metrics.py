"""Errors of wave heights."""

import numpy as np

from wavelens.common.arrays import Array

# The paper's sea states, by the buoy's height: above the first bound and up to the second.
BANDS_M = {"low": (0.0, 2.5), "medium": (2.5, 4.0), "high": (4.0, np.inf)}


def height_errors(estimated: Array, measured: Array) -> dict[str, float]:
    """RMSE, bias and MAE in metres, scatter index and correlation, where the data defines them.

    The scatter index is the unbiased RMSE over the mean height.
    """
    errors: dict[str, float] = {"count": len(measured)}
    if len(measured):
        difference = estimated - measured
        errors["rmse"] = float(np.sqrt(np.mean(difference**2)))
        errors["bias"] = float(difference.mean())
        errors["mae"] = float(np.abs(difference).mean())
        errors["scatter_index"] = float(difference.std() / measured.mean())
        if np.ptp(estimated) and np.ptp(measured):
            errors["correlation"] = float(np.corrcoef(estimated, measured)[0, 1])
    return errors


def relative_error(estimated: Array, measured: Array) -> float:
    """The RMS of the log ratio: for small errors, their share of the height."""
    return float(np.sqrt(np.mean(np.log(estimated / measured) ** 2)))


def banded_height_errors(estimated: Array, measured: Array) -> dict[str, float]:
    """Overall, then in each band under names such as `high_rmse`."""
    errors = height_errors(estimated, measured)
    for band, (low, high) in BANDS_M.items():
        inside = (measured > low) & (measured <= high)
        in_band = height_errors(estimated[inside], measured[inside])
        errors |= {f"{band}_{name}": value for name, value in in_band.items()}
    return errors
