"""Stations whose scattering laws and receivers are of kinds that no training has met.

They live here, out of the package's reach, and no choice in the model was made on them.
"""

from dataclasses import dataclass

import numpy as np

from benchmarks.stations import Campaign
from wavelens.radar.settings import RadarSettings, Zone
from wavelens.radar.simulator.imaging import Imaging
from wavelens.radar.simulator.receiver import Receiver
from wavelens.radar.simulator.scattering import Scattering
from wavelens.radar.simulator.stations import SimulatedStation
from wavelens.radar.simulator.surface import Surface


@dataclass(frozen=True, kw_only=True)
class Interference(Scattering):
    """Below a critical angle, the direct and the reflected ray cancel: a cubic law, then linear."""

    def reflectivity(self, tilt, depth_in_shadow_m):
        tilt = np.maximum(tilt, 0)
        return 1.3 * tilt**3 / (0.3 + tilt**2) * (depth_in_shadow_m <= 0) + self.shadow_leak


@dataclass(frozen=True, kw_only=True)
class Plateau(Scattering):
    """An echo that levels off on steep faces, and light that creeps into the shadows."""

    def reflectivity(self, tilt, depth_in_shadow_m):
        light = np.exp(-np.minimum(depth_in_shadow_m / 0.15, 20))
        return 3 * np.tanh(np.maximum(tilt, 0) / 3) * light + self.shadow_leak


@dataclass(frozen=True, kw_only=True)
class Facets(Scattering):
    """An echo that grows exponentially with the tilt, up to a limit."""

    def reflectivity(self, tilt, depth_in_shadow_m):
        return np.expm1(0.4 * tilt.clip(0, 6)) * 2 * (depth_in_shadow_m <= 0) + self.shadow_leak


@dataclass(frozen=True, kw_only=True)
class LinLog(Receiver):
    """Linear in volts for weak echoes, and logarithmic for strong ones."""

    def response(self, power):
        return np.arcsinh(np.sqrt(power) / 6) / float(np.arcsinh(10 ** (self.span_db / 20) / 6))


@dataclass(frozen=True, kw_only=True)
class SCurve(Receiver):
    """A display's contrast curve over a logarithmic receiver."""

    def response(self, power):
        return 1 / (1 + np.exp(6 * (0.5 - super().response(power))))


@dataclass(frozen=True, kw_only=True)
class Rippled(Receiver):
    """A chain of limiting amplifiers, whose logarithm ripples from one stage to the next."""

    def response(self, power):
        ideal = super().response(power)
        return ideal + np.sin(10 * np.pi * ideal) / 50


def _radar(range_m: float, bearings: tuple[float, ...], cells: int, cell_m: float, frames: int):
    zones = {n: Zone(range_m=range_m, bearing_deg=b) for n, b in enumerate(bearings, start=1)}
    return RadarSettings(zones=zones, cells=cells, cell_size_m=cell_m, frames=frames)


_SEA = Surface(oversampling=2, sharpness=1, spread_growth=0.6)

PIER = SimulatedStation(
    20,
    16,
    _radar(850, (60, 150), 112, 6.0, 48),
    1.5,
    Imaging(
        surface=Surface(sharpness=1, spread_growth=0.6),
        scattering=Interference(shadow_leak=0.04, crest_gain=3, texture_db=2, spike_share=0.003),
        receiver=LinLog(
            ray_step_deg=0.6, sweep=1, clutter_db=9, pulses=3, floor_db=-12, span_db=54
        ),
    ),
)
HEADLAND = SimulatedStation(
    45,
    23,
    _radar(1700, (40, 140), 96, 8.0, 40),
    2.4,
    Imaging(
        surface=_SEA,
        scattering=Plateau(shadow_leak=0.06, crest_gain=4, texture_db=2.5, gusts_db=1),
        receiver=SCurve(
            beam_width_deg=1.3, sweep=1, pulses=2, stc_exponent=3, span_db=44, levels=64
        ),
    ),
)
CLIFF = SimulatedStation(
    80,
    120,
    _radar(2600, (70, 170), 96, 9.0, 40),
    2.0,
    Imaging(
        surface=_SEA,
        scattering=Facets(shadow_leak=0.1, crest_gain=2, texture_db=2, texture_samples=1),
        receiver=Rippled(beam_width_deg=0.8, ray_step_deg=0.3, sweep=1, clutter_db=19, pulses=5),
    ),
)
UNSEEN = [
    Campaign(name, site, seed=seed)
    for seed, (name, site) in enumerate(
        {"pier": PIER, "headland": HEADLAND, "cliff": CLIFF}.items(), 1
    )
]
