"""A linear random sea: two JONSWAP systems with directional spreading, on a current."""

import numpy as np
import scipy.fft

from wavelens.arrays import Array
from wavelens.radar.dispersion import group_speed, intrinsic_frequency
from wavelens.radar.simulator.climate import SeaState


def sea_surface(
    sea: SeaState,
    depth_m: float,
    cells: int,
    cell_size_m: float,
    frames: int,
    rotation_time_s: float,
    rng: np.random.Generator,
) -> Array:
    """Elevation in metres, (time, y, x), periodic over its `cells`."""
    axis = 2 * np.pi * scipy.fft.fftfreq(cells, cell_size_m)
    kx, ky = np.meshgrid(axis, axis)
    k, heading = np.hypot(kx, ky), np.arctan2(kx, ky)
    k[0, 0] = axis[1] / 1000  # the mean level, which gets no energy
    omega = intrinsic_frequency(k, depth_m)

    def system(tp: float, direction: float) -> Array:
        density = _jonswap(omega, tp, sea.peakedness) * _spreading(
            heading, direction, sea.spread_deg
        )
        variance: Array = density * group_speed(k, depth_m) / k  # from (omega, angle) to (kx, ky)
        variance /= variance.sum()
        return variance

    shares = (1 - sea.second_share) * system(sea.tp, sea.direction)
    shares += sea.second_share * system(sea.second_tp, sea.second_direction)
    noise = rng.standard_normal(k.shape) + 1j * rng.standard_normal(k.shape)
    waves = (noise * np.sqrt(shares) * sea.hs / 4).astype(np.complex64)

    doppler = sea.current_speed * k * np.cos(heading - np.radians(sea.current_direction))
    turn = np.exp(-1j * (omega + doppler) * rotation_time_s).astype(np.complex64)
    elevation = np.empty((frames, cells, cells), np.float32)
    for frame in elevation:
        frame[:] = scipy.fft.ifft2(waves, norm="forward").real
        waves *= turn
    return elevation


def _jonswap(omega: Array, tp: float, peakedness: float) -> Array:
    """Hasselmann et al. (1973), up to a constant."""
    ratio = np.maximum(omega * tp / (2 * np.pi), 0.3)
    width = np.where(ratio < 1, 0.07, 0.09)
    peak = peakedness ** np.exp(-0.5 * ((ratio - 1) / width) ** 2)
    density: Array = ratio**-5 * np.exp(-1.25 * ratio**-4) * peak
    return density


def _spreading(heading: Array, from_deg: float, spread_deg: float) -> Array:
    """cos^2s of half the angle off the direction of travel, up to a constant."""
    s = 2 / np.radians(spread_deg) ** 2 - 1
    spreading: Array = ((1 - np.cos(heading - np.radians(from_deg))) / 2) ** s
    return spreading
