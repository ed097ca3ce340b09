"""The surface current, from the Doppler shift of the waves (after Senet and others, 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import shell_offset, shell_thickness
from wavelens.radar.sequence import Grid

REFINEMENTS = 3
NOISE_PEAK = 17  # times its median: what noise reaches in a few bins of half a million
UNKNOWN_M_S = 5.0  # the standard error of a component that no wave runs along


@dataclass(frozen=True)
class Current:
    velocity: Array  # m/s towards east and north
    covariance: Array  # (2, 2)

    @property
    def speed_and_direction(self) -> tuple[float, float]:
        """The speed in m/s, and the direction that it flows toward in degrees."""
        return float(np.hypot(*self.velocity)), float(np.degrees(np.arctan2(*self.velocity)) % 360)

    @property
    def uncertainty_m_s(self) -> float:
        """The standard error of its worst-known component."""
        return float(np.sqrt(np.linalg.eigvalsh(self.covariance)[-1]))


def refine_current(
    points: Array, noise_power: float, grid: Grid, depth_m: float, guess: Array
) -> Current:
    """Fit the current by least squares to the points near the dispersion shell.

    Each pass selects those points afresh.

    Args:
        points: Rows of kx and ky (rad/m), omega (rad/s) and power.
        noise_power: Of the spectrum's median bin.
        grid: The sequence's sampling.
        depth_m: Of the water.
        guess: The current to start from, in m/s toward east and north.
    """
    # Noise that happens to lie on the shell would only confirm the guess, so it has no say.
    floor = max(points[:, 3].min(initial=np.inf), NOISE_PEAK * noise_power, 1e-30)
    points = points[points[:, 3] > floor].astype(float)
    k, velocity = points[:, :2], guess.astype(float)
    thickness = shell_thickness(np.hypot(*k.T), grid, depth_m)
    strength = np.sqrt(points[:, 3] / floor - 1) / thickness**2
    for _ in range(REFINEMENTS):
        offset = shell_offset(points, grid, depth_m, velocity)
        weights = strength * np.maximum(1 - (offset / (1.5 * thickness)) ** 2, 0) ** 2
        weighted_k = weights[:, None] * k
        inverse = np.linalg.inv(weighted_k.T @ k + np.eye(2) / UNKNOWN_M_S**2)
        velocity = velocity + inverse @ (offset @ weighted_k)
    # The sandwich estimate, with no offset counted as known better than a third of the thickness.
    scatter = (weighted_k.T * (offset**2 + (thickness / 3) ** 2)) @ weighted_k + np.eye(
        2
    ) / UNKNOWN_M_S**2
    return Current(velocity, inverse @ scatter @ inverse)


def combine_currents(currents: Sequence[Current]) -> Current:
    """The mean of several zones' currents, weighted by the inverses of their covariances."""
    weights = [np.linalg.inv(current.covariance) for current in currents]
    covariance = np.linalg.inv(np.sum(weights, axis=0))
    weighted = [
        weight @ current.velocity for weight, current in zip(weights, currents, strict=True)
    ]
    return Current(covariance @ np.sum(weighted, axis=0), covariance)
