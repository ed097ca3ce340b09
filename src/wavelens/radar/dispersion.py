"""Linear wave theory, and how well a set of spectral points obeys it."""

from dataclasses import dataclass

import numpy as np

from wavelens.radar.sequence import Array, Grid

GRAVITY_M_S2 = 9.81
FITTED_POINTS = 128
FASTEST_CURRENT_M_S = 3.0

_speeds = np.arange(-FASTEST_CURRENT_M_S, FASTEST_CURRENT_M_S + 0.01, 0.25, dtype=np.float32)
_square = np.stack(np.meshgrid(_speeds, _speeds), axis=-1).reshape(-1, 2)
# Slowest first, so that a spectrum which cannot tell currents apart is given the mildest.
_CURRENTS = np.array(
    sorted((u for u in _square if np.hypot(*u) <= FASTEST_CURRENT_M_S), key=lambda u: u @ u)
)


def intrinsic_frequency(k: Array, depth_m: float) -> Array:
    """omega^2 = g k tanh(k h), in rad/s."""
    omega: Array = np.sqrt(GRAVITY_M_S2 * k * np.tanh(k * depth_m))
    return omega


def group_speed(k: Array, depth_m: float) -> Array:
    k = np.maximum(k, 1e-6)
    twice_kh = np.minimum(2 * k * depth_m, 50)
    speed: Array = intrinsic_frequency(k, depth_m) / k * (1 + twice_kh / np.sinh(twice_kh)) / 2
    return speed


def shell_distance(points: Array, grid: Grid, depth_m: float, current: Array) -> Array:
    """How far in rad/s each (kx, ky, omega) lies from the shell, for one current or several.

    Frames sample frequency modulo the antenna's rate, and a wave faster than Nyquist seems to run
    backwards. So a wave obeys omega - k . U = +-omega_0(k), modulo that rate.
    """
    rate = 2 * np.pi / grid.rotation_time_s
    unshifted = points[:, 2] - current @ points[:, :2].T
    intrinsic = intrinsic_frequency(np.hypot(points[:, 0], points[:, 1]), depth_m)

    def folded(omega: Array) -> Array:
        fold: Array = np.abs(omega - rate * np.rint(omega / rate))
        return fold

    distance: Array = np.abs(folded(unshifted) - folded(intrinsic))
    return distance


@dataclass(frozen=True)
class ShellFit:
    current: Array  # m/s towards east and north; coarse, good only for placing the shell
    share: float  # of the strongest points' power that lies on the shell: 0 by chance, 1 at most


def fit_shell(points: Array, grid: Grid, depth_m: float) -> ShellFit:
    """Find the current that puts most of the strongest points' power on the shell."""
    points = points[:FITTED_POINTS]
    total = points[:, 3].sum()
    if not total > 0:
        return ShellFit(_CURRENTS[0], 0.0)
    weights = points[:, 3] / total

    # The shell is as thick as a frequency bin, plus what half a wavenumber bin amounts to.
    omega_bin = 2 * np.pi / (grid.frames * grid.rotation_time_s)
    k_bin = 2 * np.pi / min(grid.nx * grid.dx_m, grid.ny * grid.dy_m)
    k = np.hypot(points[:, 0], points[:, 1])
    thickness = omega_bin + group_speed(k, depth_m) * k_bin / 2
    offsets = shell_distance(points, grid, depth_m, _CURRENTS) / thickness
    best = np.argmax(np.maximum(1 - offsets**2 / 2, 0) @ weights)

    on_shell = ((offsets[best] < 1) & (k > 0)) @ weights
    # Noise lands on the shell too, and the best of many currents beats its average by 3 sigma.
    chance = min(2 * thickness @ weights * grid.rotation_time_s / np.pi, 0.9)
    chance = min(chance + 3 * np.sqrt(chance * (1 - chance) / len(points)), 0.99)
    return ShellFit(_CURRENTS[best], float((on_shell - chance) / (1 - chance)))
