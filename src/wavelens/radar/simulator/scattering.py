"""How much of a radar's pulse the sea returns at grazing incidence.

Arrays are (range, ray, time).
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from wavelens.common.arrays import Array

NEPERS_PER_DB = np.log(10) / 10
GUST_SAMPLES = 12


@dataclass(frozen=True, kw_only=True)
class Scattering:
    """The defaults are plain tilt and geometric shadowing."""

    tilt_exponent: float = 1.0  # the echo goes as the local grazing angle to this power
    untilted_share: float = 0.0  # of a flat sea's echo, which only shadows change
    shadow_leak: float = 0.08  # diffraction and multipath light the troughs a little
    shadow_edge_m: float = 0.0  # how far below the line of sight the light reaches

    # Hydrodynamic modulation: ripples bunch near the crests.
    crest_gain: float = 0.0  # nepers for each unit of wavenumber times elevation
    crest_gain_sigma: float = 0.0  # and for each standard deviation of the elevation

    texture_db: float = 3.0  # breaking and gusts, which come and go between turns
    texture_samples: int = 2
    texture_memory: float = 0.0  # its correlation from one turn to the next
    gusts_db: float = 0.0  # broad patches that last the whole recording
    spike_share: float = 0.0  # of the samples
    spike_db: float = 12.0
    spikes_at_crests: bool = False

    wind_exponent: float = 1.5
    look_contrast: float = 1.0  # how far the echo depends on the look against the wind
    range_exponent: float = 4.0

    def reflectivity(self, tilt: Array, depth_in_shadow_m: Array) -> Array:
        """Relative to a flat sea's. `tilt` is the local grazing angle over the flat sea's."""
        echo = np.maximum(tilt, 0)
        if self.tilt_exponent != 1:
            echo = (echo + np.float32(1e-3)) ** np.float32(self.tilt_exponent)
        if self.untilted_share:
            echo += np.float32(self.untilted_share) * (1 - echo)
        if self.shadow_edge_m:
            echo *= 1 / (1 + np.square(depth_in_shadow_m / np.float32(self.shadow_edge_m)))
        else:
            echo *= depth_in_shadow_m <= 0
        reflectivity: Array = echo + np.float32(self.shadow_leak)
        return reflectivity

    def wind_factor(self, speed_m_s: float, off_wind_rad: Array) -> Array:
        """Ripples scatter most looking upwind and least across, and need 2 m/s to form."""
        look = (1 + 0.35 * np.cos(off_wind_rad) + 0.3 * np.cos(2 * off_wind_rad)) / 1.65
        factor: Array = look**self.look_contrast * (max(speed_m_s - 2, 0) / 8) ** self.wind_exponent
        return factor

    def add_spikes(self, echo: Array, elevation: Array, rng: np.random.Generator) -> None:
        """Breaking waves: rare samples far brighter than their neighbours, added in place."""
        tries = 6 if self.spikes_at_crests else 1
        places = rng.integers(echo.size, size=(int(self.spike_share * echo.size), tries))
        highest = places[np.arange(len(places)), elevation.ravel()[places].argmax(axis=1)]
        boost = 10 ** (self.spike_db / 10) * rng.standard_exponential(len(highest), np.float32)
        echo.ravel()[highest] *= 1 + boost

    def texture(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Log-normal patches with a mean of 1."""
        size, sigma = self.texture_samples, np.float32(self.texture_db * NEPERS_PER_DB)
        coarse = -(-shape[0] // size), -(-shape[1] // size), shape[2]
        noise = rng.standard_normal(coarse, np.float32)
        if memory := self.texture_memory:
            for turn in range(1, shape[2]):
                noise[..., turn] *= (1 - memory**2) ** 0.5
                noise[..., turn] += memory * noise[..., turn - 1]
        nepers = sigma * noise - sigma**2 / 2
        if self.gusts_db:
            gusts = ndimage.gaussian_filter(rng.standard_normal(coarse[:2]), GUST_SAMPLES / size)
            nepers += (self.gusts_db * NEPERS_PER_DB * gusts / gusts.std())[..., None]
        patches: Array = np.exp(nepers).repeat(size, axis=0).repeat(size, axis=1)
        return patches[: shape[0], : shape[1]]


def horizon(sight: Array) -> Array:
    """The highest line of sight so far along the first axis. What lies below it is in shadow."""
    highest = np.array(sight)
    for sample in range(1, len(highest)):  # several times as fast as np.maximum.accumulate
        np.maximum(highest[sample - 1, ...], highest[sample, ...], out=highest[sample, ...])
    return highest
