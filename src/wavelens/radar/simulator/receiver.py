"""From the sea's mean echo to the counts that a radar stores."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from wavelens.common.arrays import Array

SPECKLE_QUANTILES = 2**16


@dataclass(frozen=True, kw_only=True)
class Receiver:
    """An antenna and its receiver, by default a logarithmic one. Levels are over its noise."""

    beam_width_deg: float = 1.0
    ray_step_deg: float = 0.4
    pulse_cells: float = 1.0  # the length of a pulse
    sweep: int = 0  # 1 is clockwise and -1 anticlockwise; 0 sees a whole zone at one instant
    clutter_db: float = 17.0  # looking upwind at 10 m/s, 2 km from an antenna 50 m high

    pulses: int = 1  # averaged into each sample
    speckle_by_cell: bool = False  # as when a much finer scan is thinned to the cells
    stc_exponent: float = 0.0  # sensitivity time control: gain grows as range to this power
    stc_range_m: float = 2000.0  # where that gain is 1
    law_exponent: float = 0.0  # counts go as power to this; 0 is logarithmic, 0.5 linear in volts
    floor_db: float = -8.0
    span_db: float = 56.0
    levels: int = 256

    def response(self, power: Array) -> Array:
        """0 at the floor and 1 at full scale, for power in units of the floor's."""
        if not self.law_exponent:
            return np.log10(power) * np.float32(10 / self.span_db)
        full_scale = 10 ** (self.law_exponent * self.span_db / 10)
        share: Array = (power ** np.float32(self.law_exponent) - 1) / np.float32(full_scale - 1)
        return share

    def counts(
        self, echo: Array, range_m: Array, gain_db: float, rng: np.random.Generator
    ) -> Array:
        """The bytes stored for a mean echo, with noise and speckle. `range_m` broadcasts to it."""
        power = (echo + 1) * self._speckle(echo.shape, rng) + np.float32(1e-6)
        stc = (range_m / self.stc_range_m) ** self.stc_exponent
        power *= (10 ** ((gain_db - self.floor_db) / 10) * stc).astype(np.float32)
        top = self.levels - 1
        counts: Array = np.clip(self.response(power) * top + 0.5, 0, top).astype(np.uint8)
        return counts

    def _speckle(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        if self.pulses == 1:
            return rng.standard_exponential(shape, np.float32)
        draws = rng.integers(SPECKLE_QUANTILES, size=shape, dtype=np.uint16)
        return _speckle_quantiles(self.pulses).take(draws)


@lru_cache(maxsize=32)
def _speckle_quantiles(pulses: int) -> Array:
    """Of the gamma distribution. Looking them up is several times as fast as drawing from it."""
    shares = (np.arange(SPECKLE_QUANTILES) + 0.5) / SPECKLE_QUANTILES
    quantiles: Array = (special.gammaincinv(pulses, shares) / pulses).astype(np.float32)
    return quantiles
