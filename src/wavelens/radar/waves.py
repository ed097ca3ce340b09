"""From image spectra to the waves' own spectrum, its peak period and direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wavelens.arrays import Array
from wavelens.radar.dispersion import wavenumber
from wavelens.radar.extraction import Record, look_rad, shell_of
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ, FREQUENCY_STEP, SHAPE

MTF_EXPONENT = 1.2  # image power is wave power times k to this (Nieto Borge and others, 2004)
ACROSS_THE_LOOK = 0.05  # how well waves that run across the look are seen, beside 1 along it
NOISE_SHARE = 0.03  # of the background, which its subtraction may leave behind
BIN_AREAS = FREQUENCIES_HZ * FREQUENCY_STEP * 360 / len(DIRECTIONS_DEG)  # hertz x degrees


def transfer(depth_m: float) -> Array:
    """The modulation transfer function by frequency, up to a constant."""
    return (wavenumber(2 * np.pi * FREQUENCIES_HZ, depth_m) / 0.05) ** MTF_EXPONENT


def look_cosines(record: Record) -> Array:
    """By direction: 1 for waves that come from the zone toward the antenna."""
    cosines: Array = np.cos(np.radians(DIRECTIONS_DEG) - look_rad(record))
    return cosines


def signal_to_noise(record: Record, depth_m: float) -> float:
    """The classical SNR: the waves' power, corrected by the transfer function, over the rest."""
    waves, _, background = shell_of(record).sum(axis=2, dtype=float)
    return max(float(waves @ (1 / transfer(depth_m))), 0) / max(float(background.sum()), 1e-30)


@dataclass(frozen=True)
class WaveSpectrum:
    shares: Array  # (frequency, direction) of the variance; they sum to 1, or all are NaN

    @classmethod
    def of(cls, zones: Sequence[Record], depth_m: float) -> Self:
        """Zones that look different ways fill in the directions that each sees poorly."""
        if not zones:
            return cls(np.full(SHAPE, np.nan))
        waves, _, background = np.sum([shell_of(zone) for zone in zones], axis=0, dtype=float)
        seen = np.sum([ACROSS_THE_LOOK + look_cosines(zone) ** 2 for zone in zones], axis=0)
        variance = np.maximum(waves - NOISE_SHARE * background, 0) / np.outer(
            transfer(depth_m), seen
        )
        return cls(variance / (variance.sum() or np.nan))

    def peak(self) -> tuple[float, float]:
        """The period in seconds, and the mean direction there: from, in degrees."""
        density = np.convolve(self.shares.sum(axis=1) / FREQUENCIES_HZ, [1, 4, 1], "same")
        if not density.max() > 0:
            return np.nan, np.nan
        near = np.abs(np.arange(len(density)) - density.argmax()) <= 2
        weights = near * (density / density.max()) ** 4
        period_s = 1 / np.exp(np.average(np.log(FREQUENCIES_HZ), weights=weights))
        heading = weights @ self.shares @ np.exp(1j * np.radians(DIRECTIONS_DEG))
        return float(period_s), float(np.angle(heading, deg=True) % 360)

    def density(self, hs: float) -> Array:
        """In square metres per hertz and degree, for a sea of this height."""
        scaled: Array = self.shares * (hs / 4) ** 2 / BIN_AREAS[:, None]
        return scaled
