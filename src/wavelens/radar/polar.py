"""Resampling between polar scans and Cartesian zones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from scipy import sparse

from wavelens.common.arrays import Array
from wavelens.radar.sequence import ImageSequence, zone_axes
from wavelens.radar.settings import RadarSettings, Zone


@dataclass(frozen=True)
class PolarGrid:
    """Evenly spaced rays by true bearing, and samples by slant range."""

    first_bearing_deg: float
    bearing_step_deg: float
    rays: int
    first_range_m: float
    range_step_m: float
    samples: int
    antenna_height_m: float  # where it is unknown, 0: slant range is then taken for ground range

    @property
    def bearings_deg(self) -> Array:
        return self.first_bearing_deg + self.bearing_step_deg * np.arange(self.rays)

    @property
    def slant_ranges_m(self) -> Array:
        return self.first_range_m + self.range_step_m * np.arange(self.samples)

    @property
    def is_full_circle(self) -> bool:
        return self.rays * self.bearing_step_deg > 360 - self.bearing_step_deg / 2


def bilinear(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """The matrix that reads a flattened image at fractional indices, wrapping at its edges."""
    top, left = np.floor(rows).astype(int), np.floor(columns).astype(int)
    down, right = rows - top, columns - left
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    cells = [
        (top + i) % shape[0] * shape[1] + (left + j) % shape[1] for i in (0, 1) for j in (0, 1)
    ]
    entries = np.stack(weights, axis=-1, dtype=np.float32).ravel(), np.stack(cells, axis=-1).ravel()
    starts = np.arange(0, 4 * rows.size + 1, 4)
    return sparse.csr_array((*entries, starts), shape=(rows.size, shape[0] * shape[1]))


@dataclass(frozen=True)
class Resampler:
    samples: Array  # the flat indices of the polar samples that the zone needs
    weights: sparse.csr_array  # (cell, needed sample)
    unseen: Array  # (cell,) outside the scan
    cells: int

    def __call__(self, scans: Array) -> Array:
        """(time, ray, range) to (time, y, x)."""
        needed = scans.reshape(len(scans), -1)[:, self.samples]
        frames = self.weights @ np.ascontiguousarray(needed.T, np.float32)
        frames[self.unseen] = np.nan
        return np.ascontiguousarray(frames.T).reshape(len(scans), self.cells, self.cells)


@lru_cache(maxsize=32)
def resampler(polar: PolarGrid, zone: Zone, cells: int, cell_size_m: float) -> Resampler:
    """Each cell is the mean of the scan over its area, so that a finer scan does not alias."""
    y, x = zone_axes(zone, RadarSettings(cells=cells, cell_size_m=cell_size_m))
    finest_m = min(polar.range_step_m, zone.range_m * np.radians(polar.bearing_step_deg))
    probes = int(np.clip(np.rint(cell_size_m / finest_m), 1, 4))
    offsets = ((np.arange(probes) + 0.5) / probes - 0.5) * cell_size_m

    weights = sparse.csr_array((cells * cells, polar.rays * polar.samples), dtype=np.float32)
    unseen = np.zeros(cells * cells, bool)
    for dy in offsets:
        for dx in offsets:
            east, north = (axis.ravel() for axis in np.meshgrid(x + dx, y + dy))
            turned = (np.degrees(np.arctan2(east, north)) - polar.first_bearing_deg) % 360
            ray = turned / polar.bearing_step_deg
            slant = np.sqrt(east**2 + north**2 + polar.antenna_height_m**2)
            sample = (slant - polar.first_range_m) / polar.range_step_m
            unseen |= (sample < 0) | (sample > polar.samples - 1)
            unseen |= (ray > polar.rays - 1) & (not polar.is_full_circle)
            weights += bilinear(ray, sample, (polar.rays, polar.samples)) / np.float32(probes**2)
    needed = np.flatnonzero(np.bincount(weights.indices))
    return Resampler(needed, weights[:, needed], unseen, cells)


def zones_of_scans(
    read_scans: Callable[[], Array],
    polar: PolarGrid,
    radar: RadarSettings,
    start: np.datetime64,
    seconds: Array,
    *,
    simulated: bool = False,
    moving: bool = False,
) -> Iterator[ImageSequence]:
    """A sequence for each zone in params.yaml. The scans are read once, and only if needed."""
    scans = cache(read_scans)
    polar = replace(polar, first_bearing_deg=polar.first_bearing_deg + radar.bearing_offset_deg)
    for number, zone in radar.zones.items():

        def load(zone: Zone = zone) -> Array:
            return resampler(polar, zone, radar.cells, radar.cell_size_m)(scans())

        y, x = zone_axes(zone, radar)
        yield ImageSequence(start, seconds, y, x, load, number, simulated, moving)
