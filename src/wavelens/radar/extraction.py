"""From a sequence to one small record: the only path, in training and in prediction alike.

A record is a flat dictionary of plain values, so that it can be cached and put in a table.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wavelens.radar.repair import repair
from wavelens.radar.sequence import Array, ImageSequence
from wavelens.radar.settings import ExtractSettings
from wavelens.radar.spectrum import POINT_COLUMNS, Spectrum, compute_spectrum

Record = dict[str, Any]

# Raise this whenever the same file would give another record: it retires cached ones.
RECORD_VERSION = 1
INTENSITY_PERCENTILES = (5, 25, 50, 75, 95)
NOISE_STRIDE = 61  # a prime, so that the sampled bins spread over every axis


def describe(sequence: ImageSequence) -> Record:
    """What is known without reading the images."""
    return {
        "time_ms": None
        if np.isnat(sequence.start)
        else int(sequence.start.astype("M8[ms]").view("i8")),
        "zone": sequence.zone,
        "simulated": sequence.simulated,
        "moving": sequence.moving,
        **vars(sequence.grid),
    }


def extract(sequence: ImageSequence, settings: ExtractSettings) -> Record:
    """The strongest points, what the points alone would discard, and the damage found."""
    repaired = repair(sequence.load(), sequence.seconds, sequence.grid)
    spectrum = compute_spectrum(repaired.frames, repaired.seconds, sequence.grid)
    slow, waves = spectrum.split(settings.min_omega_rad_s)
    points = waves.strongest(settings.points)

    # The paper ranks slow changes too. Keeping those that would rank spares it a second FFT.
    slow_points = slow.strongest(settings.points)
    if len(points) == settings.points:
        slow_points = slow_points[slow_points[:, 3] > points[-1, 3]]
    return {
        **describe(sequence),
        **repaired.damage,
        **_intensity_context(repaired.sample),
        **_power_context(waves),
        "points": points.tobytes(),
        "slow_points": slow_points.tobytes(),
    }


def points_of(record: Mapping[str, Any], column: str = "points") -> Array:
    """(n, 4) rows of kx, ky, omega and power, strongest first."""
    return np.frombuffer(record[column], np.float32).reshape(-1, len(POINT_COLUMNS))


def _intensity_context(sample: Array) -> dict[str, float]:
    """Higher waves cast more shadow, which shows in the spread of the intensities."""
    ranked = np.sort(sample.astype(np.float32), axis=None)
    context = {f"intensity_p{p:02}": ranked[len(ranked) * p // 100] for p in INTENSITY_PERCENTILES}
    context |= {"intensity_mean": ranked.mean(), "intensity_spread": ranked.std()}
    return {name: float(value) for name, value in context.items()}


def _power_context(waves: Spectrum) -> dict[str, float]:
    amplitude = waves.amplitude.ravel()
    if not amplitude.size:
        return {"total_power": 0.0, "noise_power": 0.0}
    thinned = amplitude[::NOISE_STRIDE]
    median = np.partition(thinned, len(thinned) // 2)[len(thinned) // 2]
    return {
        "total_power": float(amplitude @ amplitude) / waves.samples**2,
        "noise_power": float(waves.power(median)),
    }
