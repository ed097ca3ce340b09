"""A sequence of images of one zone, whatever file it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import atan2, hypot, isclose, tau
from typing import TYPE_CHECKING

import numpy as np

from wavelens.radar.settings import RadarSettings, Zone

if TYPE_CHECKING:
    import xarray as xr

from wavelens.common.arrays import Array

UNNUMBERED = 0  # the zone of a file that names none and lies in none of those in params.yaml


@dataclass(frozen=True)
class Grid:
    """The size, spacing and place of a sequence. `frames` counts missing frames too."""

    frames: int
    ny: int
    nx: int
    rotation_time_s: float
    dy_m: float
    dx_m: float
    east_m: float
    north_m: float

    @property
    def omega_bin(self) -> float:
        return tau / (self.frames * self.rotation_time_s)

    @property
    def look_rad(self) -> float:
        """The zone's bearing from the antenna, clockwise from north."""
        return atan2(self.east_m, self.north_m)

    @property
    def range_m(self) -> float:
        return hypot(self.east_m, self.north_m)

    @property
    def holds_antenna(self) -> bool:
        half_width_m, half_height_m = self.nx * self.dx_m / 2, self.ny * self.dy_m / 2
        return abs(self.east_m) < half_width_m and abs(self.north_m) < half_height_m

    def places(self) -> Array:
        """(y, x) complex: each cell's metres north of the antenna, plus i times those east."""
        north = centred_axis(self.north_m, self.ny, self.dy_m)
        return north[:, None] + 1j * centred_axis(self.east_m, self.nx, self.dx_m)

    def has_cells_like(self, other: "Grid") -> bool:
        return (
            (self.ny, self.nx) == (other.ny, other.nx)
            and isclose(self.dy_m, other.dy_m, rel_tol=0.01)
            and isclose(self.dx_m, other.dx_m, rel_tol=0.01)
        )

    def samples_like(self, other: "Grid") -> bool:
        """Whether the spectra are comparable. Antennas wander in speed and lose an end frame."""
        return (
            self.has_cells_like(other)
            and isclose(self.frames, other.frames, rel_tol=0.1)
            and isclose(self.rotation_time_s, other.rotation_time_s, rel_tol=0.1)
        )

    def is_near(self, east_m: float, north_m: float) -> bool:
        """Whether a place lies in the middle half of the grid."""
        return hypot(self.east_m - east_m, self.north_m - north_m) < self.nx * self.dx_m / 4

    def __str__(self) -> str:
        return (
            f"{self.frames} frames of {self.ny} x {self.nx} cells "
            f"({self.dy_m:.3g} x {self.dx_m:.3g} m, {self.rotation_time_s:.3g} s apart)"
        )


@dataclass(frozen=True)
class ImageSequence:
    """Times and places are known at once; the images are read only when `load` is called."""

    start: np.datetime64  # UTC; NaT where the file gives no date
    seconds: Array  # (time,) since the start, increasing
    y: Array  # (y,) metres north of the antenna, increasing
    x: Array  # (x,) metres east of the antenna, increasing
    load: Callable[[], Array]  # (time, y, x), with NaN where nothing was measured
    zone: int = UNNUMBERED
    simulated: bool = False
    moving: bool = False

    @cached_property
    def grid(self) -> Grid:
        steps = np.diff(self.seconds)
        usual_step = np.sort(steps)[(len(steps) - 1) // 2]
        turns = int(np.maximum(np.rint(steps / usual_step), 1).sum())
        return Grid(
            frames=turns + 1,
            ny=len(self.y),
            nx=len(self.x),
            rotation_time_s=float(self.seconds[-1] / turns),
            dy_m=float(self.y[-1] - self.y[0]) / (len(self.y) - 1),
            dx_m=float(self.x[-1] - self.x[0]) / (len(self.x) - 1),
            east_m=float(self.x[-1] + self.x[0]) / 2,
            north_m=float(self.y[-1] + self.y[0]) / 2,
        )

    def to_xarray(self) -> "xr.DataArray":
        import xarray as xr

        elapsed = np.rint(self.seconds * 1e3).astype("m8[ms]")
        axes = {
            "time": elapsed if np.isnat(self.start) else self.start + elapsed,
            "y": self.y,
            "x": self.x,
        }
        marks = {"zone": self.zone, "simulated": str(self.simulated).lower()}
        return xr.DataArray(self.load(), axes, list(axes), "backscatter_amplitude", marks)


def centred_axis(centre_m: float, cells: int, cell_size_m: float) -> Array:
    return centre_m + (np.arange(cells) - (cells - 1) / 2) * cell_size_m


def zone_axes(zone: Zone, radar: RadarSettings) -> tuple[Array, Array]:
    """The y and x of a zone's cells."""
    east, north = zone.centre_m
    size = radar.cells, radar.cell_size_m
    return centred_axis(north, *size), centred_axis(east, *size)
