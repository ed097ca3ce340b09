"""Linear wave theory, and how well a set of spectral points obeys it."""

import math
from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.sequence import Grid

GRAVITY_M_S2 = 9.81
FITTED_POINTS = 128
FASTEST_CURRENT_M_S = 3.0

_speeds = np.arange(-FASTEST_CURRENT_M_S, FASTEST_CURRENT_M_S + 0.01, 0.25, dtype=np.float32)
_square = np.stack(np.meshgrid(_speeds, _speeds), axis=-1).reshape(-1, 2)
CURRENTS = _square[np.hypot(*_square.T) <= FASTEST_CURRENT_M_S]
# A spectrum that cannot tell currents apart is given the mildest.
CURRENT_HANDICAP = 0.01 * np.square(CURRENTS).sum(axis=1)


def intrinsic_frequency(k: Array, depth_m: float | Array) -> Array:
    """The frequency in rad/s of waves of k rad/m in still water: omega^2 = g k tanh(k h)."""
    omega: Array = np.sqrt(GRAVITY_M_S2 * k * np.tanh(k * depth_m))
    return omega


def group_speed(k: Array, depth_m: float) -> Array:
    """The speed in m/s at which waves of k rad/m carry their energy."""
    k = np.maximum(k, 1e-6)
    twice_kh = np.minimum(2 * k * depth_m, 50)
    speed: Array = intrinsic_frequency(k, depth_m) / k * (1 + twice_kh / np.sinh(twice_kh)) / 2
    return speed


def wavenumber(omega: Array, depth_m: float) -> Array:
    """The wavenumber in rad/m of waves of omega rad/s, to 0.75% (Guo, 2002)."""
    x = omega * np.sqrt(depth_m / GRAVITY_M_S2)
    k: Array = x**2 * (1 - np.exp(-(x**2.4908))) ** (-1 / 2.4908) / depth_m
    return k


def aliased(omega: Array, grid: Grid) -> Array:
    """The frequency in rad/s that the frames show for omega: between -Nyquist and Nyquist."""
    rate = 2 * math.pi / float(grid.rotation_time_s)
    folded: Array = omega - rate * np.rint(omega / rate)
    return folded


def shell_offset(points: Array, grid: Grid, depth_m: float, current: Array) -> Array:
    """How far in rad/s each (kx, ky, omega) lies above the shell, for one current or several.

    A wave faster than Nyquist seems to run backwards, so omega - k . U = +-omega_0(k), aliased.
    """
    unshifted = aliased(points[:, 2] - current @ points[:, :2].T, grid)
    intrinsic = aliased(intrinsic_frequency(np.hypot(points[:, 0], points[:, 1]), depth_m), grid)
    offset: Array = unshifted - np.copysign(intrinsic, unshifted)
    return offset


def shell_thickness(k: Array, grid: Grid, depth_m: float) -> Array:
    """The shell's half-width in rad/s: a frequency bin, plus half a wavenumber bin's worth."""
    k_bin = 2 * np.pi / min(grid.nx * grid.dx_m, grid.ny * grid.dy_m)
    return grid.omega_bin + group_speed(k, depth_m) * k_bin / 2


@dataclass(frozen=True)
class ShellFit:
    current: Array  # m/s towards east and north; coarse, good only for placing the shell
    share: float  # of the strongest points' power that lies on the shell: 0 by chance, 1 at most


def fit_shell(points: Array, grid: Grid, depth_m: float) -> ShellFit:
    """Find the current that puts most of the strongest points' power on the shell."""
    points = points[:FITTED_POINTS]
    total = points[:, 3].sum()
    if not total > 0:
        return ShellFit(np.zeros(2), 0.0)
    weights = points[:, 3] / total

    k = np.hypot(points[:, 0], points[:, 1])
    thickness = shell_thickness(k, grid, depth_m)
    offsets = np.abs(shell_offset(points, grid, depth_m, CURRENTS)) / thickness
    best = np.argmax(np.maximum(1 - offsets**2 / 2, 0) @ weights - CURRENT_HANDICAP)

    on_shell = ((offsets[best] < 1) & (k > 0)) @ weights
    # Noise lands on the shell too, and the best of many currents beats its average by 3 sigma.
    chance = min(2 * thickness @ weights * grid.rotation_time_s / np.pi, 0.9)
    chance = min(chance + 3 * np.sqrt(chance * (1 - chance) / len(points)), 0.99)
    return ShellFit(CURRENTS[best], float((on_shell - chance) / (1 - chance)))
