"""Mend what can be mended in a sequence, and count what was wrong."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.sequence import Grid

SAMPLES_ACROSS = 20
SAMPLES_PER_RAY = 16
STREAK_SIGMAS = 5.0


@dataclass(frozen=True)
class Damage:
    """Shares of the frames, or of the cells."""

    missing_frames: float
    blank_frames: float
    frozen_frames: float
    streaked_cells: float
    saturated_cells: float
    blind_cells: float


@dataclass(frozen=True)
class Repaired:
    frames: Array  # finite, without the blank and frozen ones
    seconds: Array
    sample: Array  # (time, cell) of a thin lattice of the cells that see the sea
    damage: Damage


def repair(frames: Array, seconds: Array, grid: Grid) -> Repaired:
    """Fill holes, drop blank and frozen frames, and remove other radars' streaks.

    Args:
        frames: (time, y, x) grey levels, with NaN where nothing was measured.
        seconds: Each frame's time since the first.
        grid: The sequence's sampling.
    """
    if frames.dtype.kind == "f" and not np.isfinite(frames).all():
        frames = _filled(frames)

    sample = _lattice(frames)
    blank = sample.min(axis=1) == sample.max(axis=1)
    frozen = np.append(False, (sample[1:] == sample[:-1]).all(axis=1)) & ~blank
    good = ~(blank | frozen)
    if good.any() and not good.all():
        frames, seconds = frames[good], seconds[good]

    frames, streaked = _without_streaks(frames, grid)
    sample = _lattice(frames)
    saturated = sample == sample.max()
    live = sample.min(axis=0) < sample.max(axis=0)
    damage = Damage(
        missing_frames=1 - len(good) / grid.frames,
        blank_frames=float(blank.sum() / grid.frames),
        frozen_frames=float(frozen.sum() / grid.frames),
        streaked_cells=streaked,
        saturated_cells=float(saturated[:, live].mean()) if live.any() else 0.0,
        blind_cells=float(1 - live.mean()),
    )
    return Repaired(frames, seconds, sample[:, live] if live.any() else sample, damage)


def _lattice(frames: Array) -> Array:
    rows, columns = (max(1, cells // SAMPLES_ACROSS) for cells in frames.shape[1:])
    return frames[:, ::rows, ::columns].reshape(len(frames), -1)


def _filled(frames: Array) -> Array:
    """A hole takes its cell's mean, which adds nothing to the spectrum."""
    known = np.isfinite(frames)
    values = np.where(known, frames, 0).astype(np.float32)
    counts = known.sum(axis=0)
    cell_means = values.sum(axis=0) / np.maximum(counts, 1)
    cell_means[counts == 0] = values.sum() / max(counts.sum(), 1)
    np.copyto(values, cell_means, where=~known, casting="same_kind")
    values[known.sum(axis=(1, 2)) < np.count_nonzero(counts) / 2] = 0  # mostly holes: blank
    return values


def _without_streaks(frames: Array, grid: Grid) -> tuple[Array, float]:
    """Another radar's pulses light up a whole ray for one turn, which no wave does."""
    ray_of_cell, probes = _rays(grid.ny, grid.nx, grid.dy_m, grid.dx_m, grid.north_m, grid.east_m)
    series = frames.reshape(len(frames), -1)
    brightness = (series.take(probes, axis=1).astype(np.float32).sum(axis=1)).T  # (ray, time)

    # Streaks fill the upper quantiles, so judge the spread by the lower ones.
    ranked = np.sort(brightness, axis=1)
    low, median = ranked[:, [len(frames) // 6]], ranked[:, [len(frames) // 2]]
    sigma = np.maximum(median - low, np.median(median - low) * 1.25)
    streaks = (brightness - median > STREAK_SIGMAS * sigma) & (sigma > 0)
    if not streaks.any():
        return frames, 0.0

    widened = streaks.copy()
    widened[1:] |= streaks[:-1]
    widened[:-1] |= streaks[1:]
    mended = series.copy()
    cells = np.flatnonzero(widened.any(axis=1)[ray_of_cell])
    hit = widened[ray_of_cell[cells]].T
    values = series[:, cells]
    clean_mean = np.where(hit, 0, values).sum(axis=0) / np.maximum((~hit).sum(axis=0), 1)
    mended[:, cells] = np.where(hit, clean_mean, values)
    return mended.reshape(frames.shape), float(hit.sum() / frames.size)


@lru_cache(maxsize=16)
def _rays(
    ny: int, nx: int, dy_m: float, dx_m: float, north_m: float, east_m: float
) -> tuple[Array, Array]:
    """Each cell's ray, about a cell wide, and (probe, ray) cells spread along every ray."""
    north = (np.arange(ny)[:, None] - (ny - 1) / 2) * dy_m + north_m
    east = (np.arange(nx) - (nx - 1) / 2) * dx_m + east_m
    place = (north + 1j * east).ravel()
    bearing = np.angle(place * np.exp(-1j * np.arctan2(east_m, north_m)))
    width = max(dy_m, dx_m) / np.median(np.abs(place))
    # The corners' rays are too short to judge alone, so they join their neighbours.
    bearing = np.clip(bearing, *np.quantile(bearing, [0.01, 0.99]))
    _, ray_of_cell, lengths = np.unique(
        np.rint(bearing / width), return_inverse=True, return_counts=True
    )
    outward = np.lexsort((np.abs(place), ray_of_cell))
    along = (np.arange(SAMPLES_PER_RAY)[:, None] + 0.5) / SAMPLES_PER_RAY
    return ray_of_cell, outward[np.cumsum(lengths) - lengths + (along * lengths).astype(int)]
