"""The water's depth and its current together, from where the waves lie in the spectrum.

The bottom slows long waves, and a current shifts short ones most, so a sea that has both tells
the two apart. Each depth is given its best current, and scored by the points near its shell.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.current import UNKNOWN_M_S, Current
from wavelens.radar.dispersion import (
    CURRENT_HANDICAP,
    CURRENTS,
    aliased,
    intrinsic_frequency,
    shell_thickness,
)
from wavelens.radar.sequence import Grid

SHALLOWEST_M, DEEPEST_M = 1.0, 400.0
COARSE_DEPTHS_M = np.r_[np.geomspace(SHALLOWEST_M, 60, 20), 90, 160, DEEPEST_M]
FINE_DEPTHS = 32
SEARCHED_POINTS = 48
CLEAR_OF_NOISE = 6.0  # times the background at its own wavenumber; a weaker point has no say
ABOVE_NOISE = 14.0  # the same, which noise reaches in one bin of a million
# A point's distance from the shell, in shell thicknesses: at best, and as noise adds to it.
LEAST_SCATTER, NOISE_SCATTER = 0.04, 0.7
STRAY = 0.15  # the likelihood of a point that is no wave, beside 1 for one right on the shell
POINTS_PER_WAVE = 3.0  # neighbouring bins share their errors
WINDOW_SPREAD = 0.22  # in squared bins: of the waves that a point stands for, across their heading
USUAL_CURRENT_M_S = 1.0
IMPOSSIBLE = 9.0  # the loss of log likelihood that rules a depth out

TIDE_M = 2.0  # how far the water may stand from a stated depth, beside CHART_ERROR
CHART_ERROR = 0.15
STATED_TRUST = 0.9  # the chance that a stated depth is right, to within those
WORST_ERROR = 0.18  # a depth with a larger relative standard error is left empty

_COARSE = (CURRENTS % 0.5 == 0).all(axis=1)


@dataclass(frozen=True)
class Depth:
    """A zone's depth. `best_m` weighs the waves with `stated_m`; the rest is from the waves."""

    best_m: float
    stated_m: float | None
    measured_m: float = np.nan
    relative_error: float = np.inf
    at_least_m: float = 0.0
    at_most_m: float = np.inf

    def objection(self) -> str:
        """What the waves have against the stated depth, if anything."""
        stated, margin = self.stated_m, 1 + CHART_ERROR
        if stated is None or (
            self.at_least_m / margin - TIDE_M <= stated <= self.at_most_m * margin + TIDE_M
        ):
            return ""
        felt = self.relative_error <= WORST_ERROR
        shown = f"about {self.measured_m:.0f} m" if felt else f"over {self.at_least_m:.0f} m"
        if not felt and stated > self.at_most_m:
            shown = f"under {self.at_most_m:.0f} m"
        return f"the waves show a depth of {shown}, where site.depth_m is {stated:g}"


def combine_depths(depths: Sequence[Depth]) -> float:
    """The mean of the zones whose waves feel the bottom, or NaN."""
    felt = [depth for depth in depths if depth.relative_error < 2 * WORST_ERROR]
    weights = np.array([depth.relative_error**-2 for depth in felt])
    if weights.sum() < WORST_ERROR**-2:
        return np.nan
    return float(np.exp(np.average(np.log([each.measured_m for each in felt]), weights=weights)))


@dataclass(frozen=True)
class _Points:
    """Those that a fit is made to."""

    k: Array  # (point, 2)
    magnitude: Array
    omega: Array
    scatter: Array  # in rad/s, of each one's distance from the shell
    sure: Array  # whether it stands higher than noise ever does
    grid: Grid

    def offsets(self, shells: Array, velocities: Array) -> Array:
        """(depth, point): how far each lies above the shell, or above its aliased mirror image."""
        unshifted = aliased(self.omega - velocities @ self.k.T, self.grid)
        offsets: Array = unshifted - np.copysign(shells, unshifted)
        return offsets

    def profile(
        self, depths_m: Array, velocities: Array, widenings: Sequence[float]
    ) -> tuple[Array, Array, Array]:
        """For each depth: its best current, that current's covariance, and their log likelihood.

        Points are reweighted by their nearness to the shell, judged less widely at each step.
        """
        outer = (self.k[:, :, None] * self.k[:, None]).reshape(-1, 4)
        shells = aliased(intrinsic_frequency(self.magnitude, depths_m[:, None]), self.grid)

        def precision(weights: Array) -> Array:
            summed: Array = (weights @ outer).reshape(-1, 2, 2) + np.eye(2) / UNKNOWN_M_S**2
            return summed

        for widening in widenings:
            offsets, scatter = self.offsets(shells, velocities), widening * self.scatter
            near = np.exp(-0.5 * np.minimum((offsets / scatter) ** 2, 50))
            weights = near / (near + STRAY) / scatter**2 / POINTS_PER_WAVE
            steps = np.linalg.inv(precision(weights)) @ (weights * offsets @ self.k)[..., None]
            velocities = velocities + steps[..., 0]
        # Noise that happens to lie on the shell only confirms the guess.
        covariances = np.linalg.inv(precision(weights * self.sure))
        unusual = np.square(velocities / USUAL_CURRENT_M_S).sum(axis=1) / 2
        return velocities, covariances, np.log(near + STRAY).sum(axis=1) / POINTS_PER_WAVE - unusual


def fit_depth_and_current(
    points: Array, noise_power: Array, grid: Grid, stated_m: float | None
) -> tuple[Depth, Current]:
    """Find the depth and the current whose dispersion shell best fits the points.

    Args:
        points: Reassigned rows of kx and ky (rad/m), omega (rad/s) and power.
        noise_power: The background's power at each point's wavenumber.
        grid: The sequence's sampling.
        stated_m: The site's depth, if it is known. It serves as a prior.

    Returns:
        The depth in metres and the current in m/s, each with its uncertainty.
    """
    clear = points[:, 3] > CLEAR_OF_NOISE * noise_power
    noise_share = noise_power[clear] / points[clear, 3]
    order = np.argsort(noise_share)
    points, noise_share = points[clear][order], noise_share[order]
    # A point is the mean of waves on a curved shell, and so lies a little inside it.
    k_bin = 2 * np.pi / min(grid.nx * grid.dx_m, grid.ny * grid.dy_m)
    magnitude = np.sqrt(np.square(points[:, :2]).sum(axis=1) + WINDOW_SPREAD * k_bin**2)
    thickness = shell_thickness(magnitude, grid, 20)
    scatter = thickness * np.sqrt(LEAST_SCATTER**2 + NOISE_SCATTER**2 * noise_share)
    fitted = _Points(
        points[:, :2], magnitude, points[:, 2], scatter, noise_share < 1 / ABOVE_NOISE, grid
    )

    guesses = _search(points[:SEARCHED_POINTS], grid)
    velocities, _, scores = fitted.profile(COARSE_DEPTHS_M, guesses, (5, 3, 3))
    depths_m = _around_the_likely(scores)
    starts = [np.interp(depths_m, COARSE_DEPTHS_M, each) for each in velocities.T]
    velocities, covariances, scores = fitted.profile(
        depths_m, np.column_stack(starts), (2, 1, 1, 1)
    )

    likelihood = np.exp(scores - scores.max())
    posterior = likelihood * _prior(depths_m, stated_m)
    posterior /= posterior.sum()
    velocity = posterior @ velocities
    scattered = (velocities - velocity).T * posterior @ (velocities - velocity)
    current = Current(velocity, np.tensordot(posterior, covariances, 1) + scattered)
    best_m = float(np.exp(posterior @ np.log(depths_m)))
    return Depth(best_m, stated_m, *_summary(depths_m, likelihood / likelihood.sum())), current


def _search(points: Array, grid: Grid) -> Array:
    """For each of COARSE_DEPTHS_M, roughly the current that puts most points on its shell."""
    k, currents = np.hypot(points[:, 0], points[:, 1]), CURRENTS[_COARSE]
    frequency = np.abs(aliased(points[:, 2] - currents @ points[:, :2].T, grid))
    shells = np.abs(aliased(intrinsic_frequency(k, COARSE_DEPTHS_M[:, None, None]), grid))
    offsets = (frequency - shells.astype(np.float32)) / shell_thickness(k, grid, 20)
    shares = np.maximum(1 - offsets**2, 0).sum(axis=2) / max(len(points), 1)
    best: Array = currents[(shares - CURRENT_HANDICAP[_COARSE]).argmax(axis=1)]
    return best


def _around_the_likely(scores: Array) -> Array:
    """Finer depths over those of COARSE_DEPTHS_M that are not ruled out, and their neighbours."""
    likely = np.flatnonzero(scores > scores.max() - IMPOSSIBLE)
    first, last = max(likely[0] - 1, 0), min(likely[-1] + 1, len(scores) - 1)
    return np.geomspace(float(COARSE_DEPTHS_M[first]), float(COARSE_DEPTHS_M[last]), FINE_DEPTHS)


def _prior(depths_m: Array, stated_m: float | None) -> Array:
    """The density of log depth, before the waves are seen."""
    anywhere = np.full(len(depths_m), 1 / np.log(DEEPEST_M / SHALLOWEST_M))
    if stated_m is None:
        return anywhere
    stated_m = float(np.clip(stated_m, SHALLOWEST_M, DEEPEST_M))
    spread = np.hypot(CHART_ERROR, TIDE_M / stated_m) / 2
    near = np.exp(-0.5 * (np.log(depths_m / stated_m) / spread) ** 2) / (
        spread * np.sqrt(2 * np.pi)
    )
    prior: Array = STATED_TRUST * near + (1 - STATED_TRUST) * anywhere
    return prior


def _summary(depths_m: Array, posterior: Array) -> tuple[float, float, float, float]:
    """The mean depth, its relative error, and the least and the greatest that are possible."""
    logs = np.log(depths_m)
    mean, step = posterior @ logs, logs[1] - logs[0]
    error = np.sqrt(posterior @ (logs - mean) ** 2 + step**2 / 4)
    possible = depths_m[posterior > np.exp(-IMPOSSIBLE) * posterior.max()]
    at_most_m = possible[-1] if possible[-1] < 0.99 * DEEPEST_M else np.inf
    return float(np.exp(mean)), float(error), float(possible[0]), float(at_most_m)
