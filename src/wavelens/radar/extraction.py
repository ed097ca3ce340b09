"""From a sequence to one small record: the only path, in training and in prediction alike.

A record is a flat dictionary of plain values, so that it can be cached and put in a table.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from wavelens.arrays import Array
from wavelens.radar.current import Current, refine_current
from wavelens.radar.dispersion import fit_shell
from wavelens.radar.repair import Repaired, repair
from wavelens.radar.sequence import ImageSequence
from wavelens.radar.settings import ExtractSettings
from wavelens.radar.shell import SHAPE, filter_shell
from wavelens.radar.spectrum import POINT_COLUMNS, Spectrum, compute_spectrum

Record = dict[str, Any]

# Raise this whenever a record gains a value or one changes: it retires cached ones.
RECORD_VERSION = 2
INTENSITY_PERCENTILES = (5, 25, 75)
SKEWNESS_CELLS = (1, 2, 4)
SKEWNESS_FRAMES = 16
NOISE_STRIDE = 61  # a prime, so that the sampled bins spread over every axis


def describe(sequence: ImageSequence) -> Record:
    """What is known without reading the images."""
    start = sequence.start.astype("M8[ms]")
    return {
        "time_ms": None if np.isnat(start) else int(start.view("i8")),
        "zone": sequence.zone,
        "simulated": sequence.simulated,
        "moving": sequence.moving,
        **vars(sequence.grid),
    }


def extract_points(sequence: ImageSequence, settings: ExtractSettings) -> Record:
    """The strongest points alone."""
    _, _, waves = _transform(sequence, settings)
    return {**describe(sequence), "points": waves.strongest(settings.points).tobytes()}


def extract(sequence: ImageSequence, settings: ExtractSettings, depth_m: float) -> Record:
    """The strongest points, what the points alone would discard, and the damage found."""
    repaired, slow, waves = _transform(sequence, settings)
    points, grid = waves.strongest(settings.points), sequence.grid

    # The paper ranks slow changes too. Keeping those that would rank spares it a second FFT.
    slow_points = slow.strongest(settings.points)
    if len(points) == settings.points:
        slow_points = slow_points[slow_points[:, 3] > points[-1, 3]]
    fit, noise_power = fit_shell(points, grid, depth_m), _noise_power(waves)
    current = refine_current(points, noise_power, grid, depth_m, fit.current)
    return {
        **describe(sequence),
        **repaired.damage,
        **_intensity_context(repaired.sample),
        **_texture_context(repaired.frames),
        "noise_power": noise_power,
        "shell_share": fit.share,
        "current": np.vstack([current.velocity, current.covariance]).tobytes(),
        "shell": filter_shell(waves, grid, depth_m, current.velocity).tobytes(),
        "points": points.tobytes(),
        "slow_points": slow_points.tobytes(),
    }


def points_of(record: Mapping[str, Any], column: str = "points") -> Array:
    """(n, 4) rows of kx, ky, omega and power, strongest first."""
    return np.frombuffer(record[column], np.float32).reshape(-1, len(POINT_COLUMNS))


def shell_of(record: Record) -> Array:
    """What `filter_shell` gave."""
    return np.frombuffer(record["shell"], np.float32).reshape(3, *SHAPE)


def current_of(record: Record) -> Current:
    values = np.frombuffer(record["current"]).reshape(3, 2)
    return Current(values[0], values[1:])


def look_rad(record: Record) -> float:
    """The zone's bearing from the antenna."""
    return math.atan2(record["east_m"], record["north_m"])


def _transform(
    sequence: ImageSequence, settings: ExtractSettings
) -> tuple[Repaired, Spectrum, Spectrum]:
    """The repaired images, the spectrum of their slow changes, and that of the rest."""
    repaired = repair(sequence.load(), sequence.seconds, sequence.grid)
    spectrum = compute_spectrum(repaired.frames, repaired.seconds, sequence.grid)
    return repaired, *spectrum.split(settings.min_omega_rad_s)


def _intensity_context(sample: Array) -> dict[str, float]:
    """Higher waves cast more shadow, which shows in the spread of the intensities."""
    ranked = np.sort(sample.astype(np.float32), axis=None)
    context = {f"intensity_p{p:02}": ranked[len(ranked) * p // 100] for p in INTENSITY_PERCENTILES}
    context |= {"intensity_mean": ranked.mean(), "intensity_spread": ranked.std()}
    return {name: float(value) for name, value in context.items()}


def _texture_context(frames: Array) -> dict[str, float]:
    """Shadows are dark patches, and speckle dark dots. Averaging over cells tells them apart."""
    some = frames[:: max(len(frames) // SKEWNESS_FRAMES, 1)].astype(np.float32)
    changes, context = some - some.mean(axis=0), {}
    for cells in SKEWNESS_CELLS:
        if cells > 1:
            changes = changes[:, :-1:2] + changes[:, 1::2]
            changes = changes[:, :, :-1:2] + changes[:, :, 1::2]
        flat = changes.ravel() / (np.abs(changes).max() or 1)
        squares = flat * flat
        skewness = float(squares @ flat) / flat.size / (float(squares.mean()) ** 1.5 or 1)
        context[f"skewness_{cells}"] = skewness
    return context


def _noise_power(waves: Spectrum) -> float:
    """The median bin's: waves fill too few to move it."""
    thinned = waves.amplitude.ravel()[::NOISE_STRIDE]
    if not thinned.size:
        return 0.0
    return float(waves.power(np.partition(thinned, len(thinned) // 2)[len(thinned) // 2]))
