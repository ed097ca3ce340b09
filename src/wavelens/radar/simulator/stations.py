"""Random stations and their seas, as varied as the radars that a pretrained model may meet."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from wavelens.radar.dispersion import GRAVITY_M_S2
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import RadarSettings, Site, Zone
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.imaging import Imaging
from wavelens.radar.simulator.limits import (
    ANTENNA_HEIGHTS_M,
    CELL_SIZES_M,
    RANGE_OVER_HEIGHT,
    ROTATION_TIMES_S,
    USUAL_RANGE_OVER_HEIGHT,
)
from wavelens.radar.simulator.receiver import Receiver
from wavelens.radar.simulator.recording import Recording
from wavelens.radar.simulator.scattering import Scattering
from wavelens.radar.simulator.surface import Surface

SMALLEST_SIDE_M = 220.0
# Small zones are quick to draw and show the same physics, so most are small.
CELLS = {32: 0.06, 48: 0.2, 64: 0.38, 80: 0.12, 96: 0.12, 128: 0.11, 160: 0.01}
FRAMES = {16: 0.16, 20: 0.1, 24: 0.14, 32: 0.35, 48: 0.1, 64: 0.13, 128: 0.02}
AFFORDABLE_SAMPLES = 350_000  # a zone with twice as many is drawn half as often
STEEPEST_SEA = 0.06  # Hs over the deep-water wavelength at the peak
HIGHEST_OVER_DEPTH = 0.45
LOWEST_HS_M, HIGHEST_HS_M = 0.2, 15.0


@dataclass(frozen=True)
class SimulatedStation:
    antenna_height_m: float
    depth_m: float
    radar: RadarSettings
    rotation_time_s: float
    imaging: Imaging

    @property
    def station(self) -> Station:
        return Station(
            Site(antenna_height_m=self.antenna_height_m, depth_m=self.depth_m), self.radar
        )

    def recording(self, start: np.datetime64, sea: SeaState, seed: tuple[int, ...]) -> Recording:
        return Recording(start, sea, self.station, seed, self.rotation_time_s, imaging=self.imaging)


@dataclass(frozen=True)
class Basin:
    """What stations must have in common to look at the same patches of sea."""

    cells: int
    cell_size_m: float
    frames: int
    rotation_time_s: float
    depth_m: float
    surface: Surface


def random_basin(rng: Generator) -> Basin:
    while True:
        cells, cell_size_m = _choice(rng, CELLS), _mostly(rng, (4.5, 10), CELL_SIZES_M)
        frames = _choice(rng, FRAMES)
        affordable = rng.random() * frames * cells**2 < AFFORDABLE_SAMPLES
        if affordable and cells * cell_size_m > SMALLEST_SIDE_M:
            break
    return Basin(
        cells,
        cell_size_m,
        frames,
        _mostly(rng, (1.2, 2.7), ROTATION_TIMES_S),
        _sometimes(rng, 0.2, 1000, otherwise=_log_uniform(rng, 6, 150)),
        _surface(rng, cell_size_m),
    )


def random_station(rng: Generator, basin: Basin) -> SimulatedStation:
    while True:
        height_m = _mostly(rng, (15, 90), ANTENNA_HEIGHTS_M)
        range_m = height_m * _mostly(rng, USUAL_RANGE_OVER_HEIGHT, RANGE_OVER_HEIGHT)
        if 0.85 * basin.cells * basin.cell_size_m < range_m < 4500:
            break
    first_bearing, apart = rng.uniform(0, 360), rng.uniform(25, 125)
    zones = {
        number: Zone(
            range_m=range_m * _sometimes(rng, 0.5, rng.uniform(0.9, 1.35), otherwise=1),
            bearing_deg=(first_bearing + number * apart) % 360,
        )
        for number in range(1, 1 + _choice(rng, {1: 0.3, 2: 0.45, 3: 0.25}))
    }
    radar = RadarSettings(
        zones=zones, cells=basin.cells, cell_size_m=basin.cell_size_m, frames=basin.frames
    )
    scattering = _scattering(rng)
    receiver = _receiver(rng, scattering, height_m, range_m, basin.cell_size_m)
    imaging = Imaging(surface=basin.surface, scattering=scattering, receiver=receiver)
    return SimulatedStation(height_m, basin.depth_m, radar, basin.rotation_time_s, imaging)


def random_sea(rng: Generator, depth_m: float) -> SeaState:
    while True:
        hs = math.exp(rng.normal(0.7, 0.62))
        steepness = math.exp(rng.triangular(*np.log([0.003, 0.03, STEEPEST_SEA])))
        tp = math.sqrt(2 * math.pi * hs / (GRAVITY_M_S2 * steepness))
        if 3.8 < tp < 18 and LOWEST_HS_M < hs < _highest_hs(tp, depth_m):
            break
    direction, second_tp = rng.uniform(0, 360), _log_uniform(rng, 4, 17)
    breaking_hs = _highest_hs(second_tp, depth_m)
    second_share = min(_sometimes(rng, 0.7, rng.uniform(0, 0.5)), (0.85 * breaking_hs / hs) ** 2)
    return SeaState(
        hs=hs,
        tp=tp,
        direction=direction,
        spread_deg=_log_uniform(rng, 12, 42),
        peakedness=_log_uniform(rng, 1, 7),
        second_share=second_share,
        second_tp=second_tp,
        second_direction=(direction + rng.normal(0, 80)) % 360,
        current_speed=min(rng.exponential(0.45), 2.5),
        current_direction=rng.uniform(0, 360),
        tide_m=rng.uniform(-1, 1),
    )


def in_random_weather(rng: Generator, sea: SeaState, depth_m: float) -> SeaState:
    """The same waves at another height. Wind and gain say next to nothing of that height."""
    highest = min(
        _highest_hs(tp, depth_m) / share**0.5
        for tp, share in ((sea.tp, 1), (sea.second_tp, sea.second_share + 1e-9))
    )
    hs = math.inf
    while not LOWEST_HS_M < hs <= highest:
        hs = sea.hs * math.exp(rng.normal(0, 0.22))
    return replace(
        sea,
        hs=hs,
        wind_speed=3 + 6 * hs**0.3 * math.exp(rng.normal(0, 0.45)),
        wind_direction=(sea.direction + rng.normal(0, 70)) % 360,
        gain_db=rng.normal(0, 1.5),
    )


def _highest_hs(tp: float, depth_m: float) -> float:
    """Before the waves break, for their steepness or on the bottom."""
    wavelength_m = GRAVITY_M_S2 * tp**2 / (2 * math.pi)
    return min(STEEPEST_SEA * wavelength_m, HIGHEST_OVER_DEPTH * depth_m, HIGHEST_HS_M)


def _surface(rng: Generator, cell_size_m: float) -> Surface:
    return Surface(
        oversampling=_choice(rng, {1: 0.48, 2: 0.49, 3: 0.03}) if cell_size_m > 5 else 1,
        sharpness=_sometimes(rng, 0.7, rng.uniform(0.4, 1.6)),
        tail_exponent=_sometimes(rng, 0.3, rng.uniform(4, 5.3), otherwise=5),
        spread_growth=_sometimes(rng, 0.5, rng.uniform(0.3, 1.5)),
        ripple_lead_deg=_sometimes(rng, 0.5, rng.uniform(-20, 70)),
        ripple_k_exponent=_sometimes(rng, 0.5, rng.uniform(0.4, 1)),
        smallest_patch_m=750,
        exact_height=True,
    )


def _scattering(rng: Generator) -> Scattering:
    modulation = _choice(rng, {0: 0.35, 1: 0.45, 2: 0.2})
    return Scattering(
        tilt_exponent=_sometimes(rng, 0.85, _mostly(rng, (0.7, 1.8), (0.4, 2.6)), otherwise=1),
        untilted_share=_sometimes(rng, 0.25, rng.uniform(0, 0.6)),
        shadow_leak=_sometimes(rng, 0.9, _log_uniform(rng, 0.005, 0.3)),
        shadow_edge_m=_sometimes(rng, 0.3, _log_uniform(rng, 0.04, 0.5)),
        crest_gain=rng.uniform(0.5, 9) if modulation == 1 else 0,
        crest_gain_sigma=rng.uniform(0.05, 0.5) if modulation == 2 else 0,
        texture_db=rng.uniform(0, 4.5),
        texture_samples=_choice(rng, {1: 0.4, 2: 0.35, 3: 0.15, 5: 0.1}),
        texture_memory=_sometimes(rng, 0.25, rng.uniform(0, 0.7)),
        gusts_db=_sometimes(rng, 0.4, rng.uniform(0, 2)),
        spike_share=_sometimes(rng, 0.4, _log_uniform(rng, 3e-4, 0.03)),
        spike_db=rng.uniform(5, 16),
        spikes_at_crests=rng.random() < 0.6,
        wind_exponent=rng.uniform(0.8, 2),
        look_contrast=rng.uniform(0.3, 1.4),
        range_exponent=rng.uniform(1.5, 4.5),
    )


def _receiver(
    rng: Generator, scattering: Scattering, height_m: float, range_m: float, cell_size_m: float
) -> Receiver:
    """One whose scale an operator has set, more or less well, for the zone's own clutter."""
    zone_clutter_db = _mostly(rng, (9, 27), (5, 38))
    spreading_db = 10 * math.log10(height_m / 50 * (2000 / range_m) ** scattering.range_exponent)
    law_exponent = _sometimes(rng, 0.5, _log_uniform(rng, 0.15, 1))
    # Most floors lie under the noise. Some cut into it, which makes shadows flat black.
    floor_db = _sometimes(rng, 0.2, rng.uniform(-3, 0.3 * zone_clutter_db), rng.uniform(-25, -3))
    headroom_db = rng.uniform(7, 18) if law_exponent else rng.uniform(9, 35)
    beam_width_deg = _mostly(rng, (0.7, 2), (0.4, 3))
    ray_step_cells = min(math.radians(beam_width_deg) * range_m / cell_size_m, rng.uniform(1, 2.6))
    return Receiver(
        beam_width_deg=beam_width_deg,
        ray_step_deg=math.degrees(max(ray_step_cells, 0.8) * cell_size_m / range_m),
        pulse_cells=_sometimes(rng, 0.4, rng.uniform(0.5, 2.5), otherwise=1),
        sweep=_choice(rng, {1: 0.5, 0: 0.3, -1: 0.2}),
        clutter_db=zone_clutter_db - spreading_db,
        pulses=round(_mostly(rng, (0.8, 8), (0.8, 24))),
        speckle_by_cell=rng.random() < 0.3,
        stc_exponent=_sometimes(rng, 0.45, rng.uniform(0.3, 1.1) * scattering.range_exponent),
        stc_range_m=range_m,
        law_exponent=law_exponent,
        floor_db=floor_db,
        span_db=zone_clutter_db + headroom_db - floor_db,
        levels=_choice(rng, {256: 0.8, 128: 0.07, 64: 0.07, 32: 0.06}),
    )


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _mostly(rng: Generator, usual: tuple[float, float], possible: tuple[float, float]) -> float:
    """Log-uniform in the usual range two times in three, and otherwise in the possible one."""
    return _log_uniform(rng, *(usual if rng.random() < 2 / 3 else possible))


def _sometimes(rng: Generator, chance: float, value: float, otherwise: float = 0) -> float:
    return value if rng.random() < chance else otherwise


def _choice(rng: Generator, chances: dict[int, float]) -> int:
    return int(rng.choice(list(chances), p=list(chances.values())))
