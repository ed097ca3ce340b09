"""A random sea: two JONSWAP systems with directional spreading, on a current."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import group_speed, intrinsic_frequency
from wavelens.radar.simulator.climate import SeaState

NEGLIGIBLE_SHARE = 1e-16  # of the variance; smaller ones lead to slow, subnormal arithmetic


@dataclass(frozen=True, kw_only=True)
class Surface:
    """How a station's seas are drawn. The defaults give linear waves on the zone's own cells."""

    oversampling: int = 1  # above 1, waves shorter than two cells tilt the sea and cast shadows
    sharpness: float = 0.0  # of crests; 1 is that of second-order Stokes waves
    tail_exponent: float = 5.0  # the spectrum falls as frequency to minus this
    spread_growth: float = 0.0  # spreading widens as the frequency over the peak's, to this power
    ripple_lead_deg: float = 0.0  # how far ahead of a crest the ripples bunch
    ripple_k_exponent: float = 1.0  # how much more short waves bunch them than long ones
    smallest_patch_m: float = 0.0
    exact_height: bool = False  # remove the chance by which one patch's height misses the sea's


@dataclass(frozen=True)
class Patch:
    """A square, periodic patch of sea. Its fields are (cell, time)."""

    surface: Surface
    hs: float
    frames: int
    amplitude: Array  # (y, x) of its Fourier modes, in metres
    turn: Array  # what each mode is multiplied by from one frame to the next
    k: Array

    @cached_property
    def mean_k(self) -> np.float32:
        return np.float32(np.average(self.k, weights=np.abs(self.amplitude) ** 2))

    @cached_property
    def elevation_m(self) -> Array:
        """The sea's elevation, with the bound harmonic that sharpens crests (Tayfun, 1980)."""
        return self._field(self.amplitude, self.surface.sharpness / 2 * float(self.mean_k))

    @cached_property
    def ripples_m(self) -> Array:
        """The elevation as the ripples that ride on it feel it. They bunch where it is high."""
        by_length = (self.k / self.mean_k) ** np.float32(self.surface.ripple_k_exponent)
        lead = np.complex64(np.exp(-1j * np.radians(self.surface.ripple_lead_deg)))
        return self._field(self.amplitude * by_length * lead)

    def _field(self, amplitude: Array, harmonic: float = 0) -> Array:
        modes, field = amplitude.copy(), np.empty((self.frames, *amplitude.shape), np.float32)
        for frame in field:
            signal = scipy.fft.ifft2(modes, norm="forward")
            frame[:] = (signal + harmonic * signal * signal if harmonic else signal).real
            modes *= self.turn
        return np.ascontiguousarray(field.reshape(self.frames, -1).T)


def draw_patch(
    sea: SeaState,
    surface: Surface,
    depth_m: float,
    cells: int,
    cell_size_m: float,
    frames: int,
    rotation_time_s: float,
    rng: np.random.Generator,
    delay_s_m: tuple[float, float] = (0, 0),
) -> Patch:
    """Draw a random patch of this sea, `cells` a side.

    `delay_s_m` is how much later the beam reaches each metre to the east and to the north.
    """
    axis = (2 * np.pi * scipy.fft.fftfreq(cells, cell_size_m)).astype(np.float32)
    kx, ky = np.meshgrid(axis, axis)
    # A wave that is seen with a delay which grows evenly looks like one of another wavenumber.
    seen_omega = intrinsic_frequency(np.hypot(kx, ky), depth_m)
    kx, ky = kx + seen_omega * delay_s_m[0], ky + seen_omega * delay_s_m[1]
    k, heading = np.hypot(kx, ky), np.arctan2(kx, ky)
    k[0, 0] = axis[1] / 1000  # the mean level, which gets no energy
    omega = intrinsic_frequency(k, depth_m)
    # From (omega, angle) to (kx, ky).
    shares = variance_shares(sea, surface, omega, heading, group_speed(k, depth_m) / k)

    shares[shares < NEGLIGIBLE_SHARE] = 0
    noise = rng.standard_normal(k.shape) + 1j * rng.standard_normal(k.shape)
    amplitude = (noise * np.sqrt(shares)).astype(np.complex64)
    if surface.exact_height:
        amplitude *= np.sqrt(2) / np.linalg.norm(amplitude)
    doppler = (
        sea.current_speed * k * np.cos(heading - np.float32(np.radians(sea.current_direction)))
    )
    turn = np.exp(-1j * (omega + doppler) * rotation_time_s).astype(np.complex64)
    return Patch(surface, sea.hs, frames, amplitude * np.float32(sea.hs / 4), turn, k)


def variance_shares(
    sea: SeaState, surface: Surface, omega: Array, heading: Array, bin_size: Array
) -> Array:
    """Each bin's share of the variance. `heading` is where its waves travel to, in radians."""

    def system(tp: float, from_deg: float) -> Array:
        ratio = np.maximum(omega * float(tp / (2 * np.pi)), 0.3)
        widening = np.maximum(ratio, 1 / ratio) ** surface.spread_growth
        spread_rad = np.minimum(float(np.radians(sea.spread_deg)) * widening, 1.2)
        variance: Array = bin_size * _jonswap(ratio, sea.peakedness, surface.tail_exponent)
        variance = variance * _spreading(heading - float(np.radians(from_deg)), spread_rad)
        variance /= variance.sum()
        return variance

    shares: Array = (1 - sea.second_share) * system(sea.tp, sea.direction)
    if sea.second_share:
        shares += sea.second_share * system(sea.second_tp, sea.second_direction)
    return shares


def _jonswap(ratio: Array, peakedness: float, tail_exponent: float) -> Array:
    """Hasselmann et al. (1973) by frequency over the peak's, up to a constant."""
    width = np.where(ratio < 1, np.float32(0.07), np.float32(0.09))
    peak = float(np.log(peakedness)) * np.exp(-0.5 * ((ratio - 1) / width) ** 2)
    density: Array = ratio**-tail_exponent * np.exp(peak - tail_exponent / 4 * ratio**-4)
    return density


def _spreading(off_source_rad: Array, spread_rad: Array) -> Array:
    """cos^2s of half the angle off the direction of travel; nearly the same area for any s."""
    s = 2 / spread_rad**2 - 1
    spreading: Array = np.sqrt(s + 0.25) * ((1 - np.cos(off_source_rad)) / 2) ** s
    return spreading
