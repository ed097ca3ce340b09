"""Recordings to pretrain on, each from a simulated station of its own."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from wavelens.cache import Cache
from wavelens.common.parallel import parallel_map
from wavelens.common.qartod import FAIL
from wavelens.radar.extraction import extract
from wavelens.radar.quality import judge
from wavelens.radar.record import Record
from wavelens.radar.sequence import ImageSequence
from wavelens.radar.settings import ExtractSettings
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.faults import REPAIRABLE
from wavelens.radar.simulator.imaging import Imaging
from wavelens.radar.simulator.stations import (
    in_random_weather,
    random_basin,
    random_sea,
    random_station,
)

STATIONS_PER_SEA = 4  # drawing a sea costs as much as imaging it, so several stations share one
SEAS_PER_BASIN = 2
EXTRACT = ExtractSettings(points=256)  # of the raw points, only the quality checks use any
START = np.datetime64(0, "ms")
FEWEST_CELLS = 24


@dataclass(frozen=True)
class Example:
    zones: list[Record]  # those that pass the quality checks
    antenna_height_m: float
    sea: SeaState
    imaging: Imaging


def basin_examples(seed: int, number: int) -> list[Example]:
    """The recordings of one random basin. The same seed and number give the same again."""
    rng = np.random.default_rng([seed, number])
    basin, examples = random_basin(rng), []
    for _ in range(SEAS_PER_BASIN):
        sea, patch = random_sea(rng, basin.depth_m), None
        for _ in range(STATIONS_PER_SEA):
            station, seen = random_station(rng, basin), in_random_weather(rng, sea, basin.depth_m)
            recording = station.recording(START, seen, (int(rng.integers(2**62)),))
            # The first station's beam sweeps the patch. The others see its delay from another side.
            patch = patch or recording.draw_patch(1, rng)
            fault = str(rng.choice(REPAIRABLE)) if rng.random() < 0.05 else ""
            recording = replace(recording, patch=patch, fault=fault)
            exported = [_as_exported(recording.sequence(n), rng) for n in station.radar.zones]
            records = [extract(sequence, EXTRACT, None) for sequence in exported]
            if usable := [record for record in records if judge(record).quality != FAIL]:
                examples.append(Example(usable, station.antenna_height_m, seen, station.imaging))
    return examples


def _as_exported(sequence: ImageSequence, rng: Generator) -> ImageSequence:
    """What a station's own software may do: smooth, crop, blank a sector, or merge rows."""
    frames, y, x = sequence.load(), sequence.y, sequence.x
    if rng.random() < 0.12:
        frames = ndimage.gaussian_filter(frames, rng.uniform(0.4, 1), output="f4", axes=(1, 2))
    if rng.random() < 0.03:
        bearings = np.angle(sequence.grid.places() * np.exp(-1j * sequence.grid.look_rad))
        frames = frames * (bearings > np.quantile(bearings, rng.uniform(0.05, 0.35)))
    kept = max(int(len(x) * rng.uniform(0.5, 1)), FEWEST_CELLS)
    shape = rng.random()
    if shape < 0.09:
        frames, x = frames[..., :kept], x[:kept]
    elif shape < 0.18:
        frames, y = frames[:, :kept], y[:kept]
    elif shape < 0.2 and sequence.grid.dy_m < 6 and len(y) >= 2 * FEWEST_CELLS:
        frames, y = frames[:, ::2] / np.float32(2) + frames[:, 1::2] / 2, (y[::2] + y[1::2]) / 2
    return replace(sequence, y=y, x=x, load=lambda: np.ascontiguousarray(frames))


def simulate_examples(seed: int, basins: int, cache: Cache) -> list[list[Example]]:
    """The examples of each basin. They are cached, so that an interrupted run resumes."""
    keys = [f"{seed}/{number}" for number in range(basins)]
    missing = [number for number, key in enumerate(keys) if key not in cache]
    simulated = parallel_map(partial(basin_examples, seed), missing, "Simulating stations")
    for number, examples in zip(missing, simulated, strict=True):
        cache[keys[number]] = examples
    return [cache.get(key, Example) for key in keys]
