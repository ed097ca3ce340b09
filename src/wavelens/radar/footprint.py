"""Zones from Cartesian images that cover more than one, or whose axes do not point north."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import ndimage

from wavelens.common.arrays import Array
from wavelens.radar.sequence import ImageSequence, zone_axes
from wavelens.radar.settings import RadarSettings, Zone


@dataclass(frozen=True)
class Footprint:
    """A place is complex: metres along y, plus i times those along x."""

    images: ImageSequence  # on the file's own axes
    window: Callable[[slice, slice], Array]  # reads only these rows and columns
    y_bearing_deg: float = 0.0
    range_correction_m: float = 0.0

    def zones(self, radar: RadarSettings) -> Iterator[ImageSequence]:
        """Cut out the zones of params.yaml whose centres lie within the images."""
        y, x = self.images.y, self.images.x
        for number, zone in radar.zones.items():
            centre = self._in_file(np.array(complex(*zone.centre_m[::-1])))
            if y[0] < centre.real < y[-1] and x[0] < centre.imag < x[-1]:
                yield self._cut(number, *zone_axes(zone, radar))

    def upright(self) -> ImageSequence:
        """Itself as one zone, or the largest square of it that is turned to the north."""
        grid, turn = self.images.grid, np.radians(self.y_bearing_deg)
        if not (self.y_bearing_deg or self.range_correction_m):
            return self.images
        cell_m, side_m = max(grid.dx_m, grid.dy_m), min(grid.nx * grid.dx_m, grid.ny * grid.dy_m)
        cells = round(side_m / cell_m / (abs(np.cos(turn)) + abs(np.sin(turn))))
        range_m = max(grid.range_m + self.range_correction_m, 1e-3)
        zone = Zone(range_m=range_m, bearing_deg=float(np.degrees(grid.look_rad + turn)))
        square = RadarSettings(cells=max(cells, 16), cell_size_m=cell_m)
        return self._cut(self.images.zone, *zone_axes(zone, square))

    def _in_file(self, places: Array) -> Array:
        ranges = np.abs(places) - self.range_correction_m
        turned: Array = ranges * np.exp(1j * (np.angle(places) - np.radians(self.y_bearing_deg)))
        return turned

    def _cut(self, number: int, y: Array, x: Array) -> ImageSequence:
        return replace(self.images, y=y, x=x, zone=number, load=partial(self._resampled, y, x))

    def _resampled(self, y: Array, x: Array) -> Array:
        """Each cell is about the mean over its area. What lies outside the file is NaN."""
        grid, places = self.images.grid, self._in_file(y[:, None] + 1j * x)
        rows = (places.real - self.images.y[0]) / grid.dy_m
        columns = (places.imag - self.images.x[0]) / grid.dx_m
        indices = np.array([rows, columns])
        # Half a cell's shift harms nothing, and spares equal cells the blur of interpolation.
        indices -= ((indices[:, :1, :1] + 0.5) % 1) - 0.5
        indices = indices.round(6)
        spans = [max(round((y[1] - y[0]) / size_m), 1) for size_m in (grid.dy_m, grid.dx_m)]
        first = np.maximum(indices.min(axis=(1, 2)) - spans, 0).astype(int)
        last = (indices.max(axis=(1, 2)) + spans + 2).astype(int)
        frames = self.window(*map(slice, first, last))
        indices -= first[:, None, None]
        box = np.full(spans, 1 / np.prod(spans), np.float32)

        def resampled(frame: Array) -> Array:
            smooth = ndimage.correlate(frame.astype(np.float32), box)
            cells: Array = ndimage.map_coordinates(smooth, indices, order=1, cval=np.nan)
            return cells

        return np.array([resampled(frame) for frame in frames])
