"""A directional wave spectrum, and the parameters by which a wave radar reports it.

They follow wavespectra's definitions, against which they are tested. Loading it would add a second
to every prediction.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import GRAVITY_M_S2
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ, FREQUENCY_STEP, SHAPE

BIN_AREAS = FREQUENCIES_HZ * FREQUENCY_STEP * 360 / len(DIRECTIONS_DEG)  # hertz x degrees
HEADINGS = np.exp(1j * np.radians(DIRECTIONS_DEG))
HMAX_PERIOD_S = 1800.0

SMALLEST_SYSTEM = 0.04  # of the variance
SWELL_PERIOD_S = 8.0  # a gentle system is swell from here up, or beside a much shorter one
MUCH_LONGER = 1.4
WIND_SEA_STEEPNESS = 0.02  # Hs over the wavelength; a fully developed sea has 0.026
UNSCALED_HS_M = 2.5  # what is assumed in telling swell from wind sea, where the height is unknown


@dataclass(frozen=True)
class WaveSpectrum:
    shares: Array  # (frequency, direction) of the whole sea's variance; NaN where no wave shows

    @cached_property
    def share(self) -> float:
        return float(self.shares.sum())

    def peak(self) -> tuple[float, float]:
        """The period in seconds, and the mean direction there: from, in degrees."""
        density = np.convolve(self.shares.sum(axis=1) / FREQUENCIES_HZ, [1, 4, 1], "same")
        if not density.max() > 0:
            return np.nan, np.nan
        near = np.abs(np.arange(len(density)) - density.argmax()) <= 2
        weights = near * (density / density.max()) ** 4
        period_s = 1 / np.exp(np.average(np.log(FREQUENCIES_HZ), weights=weights))
        return float(period_s), float(np.angle(weights @ self.shares @ HEADINGS, deg=True) % 360)

    def tm02(self) -> float:
        """The mean period between zero crossings, sqrt(m0 / m2), in seconds."""
        return float(np.sqrt(self.share / (self.shares.sum(axis=1) @ FREQUENCIES_HZ**2)))

    def spread(self) -> float:
        """The directional spread of Kuik and others (1988), over all frequencies, in degrees."""
        resultant = np.abs(self.shares.sum(axis=0) @ HEADINGS) / self.share
        return float(np.degrees(np.sqrt(2 * np.maximum(1 - resultant, 0))))

    def hmax(self, hs: float) -> float:
        """The most likely highest wave in half an hour, if heights follow Rayleigh's law."""
        return float(hs * np.sqrt(np.log(HMAX_PERIOD_S / self.tm02()) / 2))

    def density(self, hs: float) -> Array:
        """The variance in m2 per Hz and degree, for a sea of `hs` metres."""
        scaled: Array = self.shares * (hs / 4) ** 2 / BIN_AREAS[:, None]
        return scaled

    def swell_and_wind_sea(self, hs: float) -> tuple["WaveSpectrum", "WaveSpectrum"]:
        """The two add up to the whole. With no wind to go by, period and steepness decide."""
        if not self.share > 0:
            return self, self
        systems = self._systems()
        periods = np.array([WaveSpectrum(each).peak()[0] for each in systems])
        heights = (UNSCALED_HS_M if np.isnan(hs) else hs) * np.sqrt(systems.sum(axis=(1, 2)))
        steepness = 2 * np.pi * heights / (GRAVITY_M_S2 * periods**2)
        long = periods >= min(SWELL_PERIOD_S, MUCH_LONGER * periods.min())
        swell = long & (steepness < WIND_SEA_STEEPNESS)
        return WaveSpectrum(systems[swell].sum(axis=0)), WaveSpectrum(systems[~swell].sum(axis=0))

    def _systems(self) -> Array:
        """(system, frequency, direction): the bins that climb to each peak (Hasselmann and others,
        1996). Those of a slight peak join the system nearest in frequency."""
        bins = np.arange(self.shares.size).reshape(SHAPE)
        padded = np.pad(np.pad(bins, [(1, 1), (0, 0)], "edge"), [(0, 0), (1, 1)], "wrap")
        around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).reshape(bins.size, 9)
        density = (self.shares / FREQUENCIES_HZ[:, None]).ravel()
        summit = around[bins.ravel(), density[around].argmax(axis=1)]
        for _ in range(sum(SHAPE).bit_length()):
            summit = summit[summit]  # twice as far uphill each time

        variance = np.bincount(summit, self.shares.ravel())
        peaks = np.flatnonzero(variance >= min(SMALLEST_SYSTEM, variance.max()))
        apart = np.abs(summit[:, None] // SHAPE[1] - peaks // SHAPE[1]) + (summit[:, None] != peaks)
        owner = apart.argmin(axis=1).reshape(SHAPE)
        systems: Array = self.shares * (owner == np.arange(len(peaks))[:, None, None])
        return systems
