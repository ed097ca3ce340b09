"""The `site`, `radar` and `extract` sections of params.yaml."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

from wavelens.common.limits import require_at_least, require_positive


@dataclass(frozen=True, kw_only=True)
class Site:
    antenna_height_m: float | None = None
    depth_m: float | None = None

    def __post_init__(self) -> None:
        require_positive(self, *(name for name, value in vars(self).items() if value is not None))


@dataclass(frozen=True, kw_only=True)
class Zone:
    """Where the centre of a patch of sea lies, seen from the antenna."""

    range_m: float
    bearing_deg: float

    def __post_init__(self) -> None:
        require_positive(self, "range_m")

    @property
    def centre_m(self) -> tuple[float, float]:
        """Metres east and north of the antenna."""
        bearing = math.radians(self.bearing_deg)
        east, north = self.range_m * math.sin(bearing), self.range_m * math.cos(bearing)
        return round(east, 3), round(north, 3)


@dataclass(frozen=True, kw_only=True)
class ArrayGeometry:
    """What cubes and image frames do not say about themselves. None of it is ever guessed."""

    cell_size_m: float | None = None
    rotation_time_s: float | None = None
    axes: str = "time,y,x"
    first_row: str = "north"

    def __post_init__(self) -> None:
        given = [
            name for name in ("cell_size_m", "rotation_time_s") if vars(self)[name] is not None
        ]
        require_positive(self, *given)
        if sorted(self.axis_names) != ["time", "x", "y"]:
            raise ValueError("axes must order time, y and x, as in x,y,time")
        if self.first_row not in ("north", "south"):
            raise ValueError("first_row must be north or south")

    @property
    def axis_names(self) -> list[str]:
        return [name.strip() for name in self.axes.lower().split(",")]


def _paper_zones() -> dict[int, Zone]:
    return {n: Zone(range_m=2000.0, bearing_deg=90.0 * (n - 1)) for n in (1, 2, 3)}


@dataclass(frozen=True, kw_only=True)
class RadarSettings:
    """How polar scans become sequences, and what the simulator records."""

    zones: dict[int, Zone] = field(default_factory=_paper_zones)
    cells: int = 128
    cell_size_m: float = 7.5
    frames: int = 64
    recording_interval_s: int = 180
    clock_ahead_h: float = 0.0  # of UTC
    bearing_offset_deg: float = 0.0  # added to the files' own
    arrays: ArrayGeometry = ArrayGeometry()

    def __post_init__(self) -> None:
        require_positive(self, "cell_size_m", "recording_interval_s")
        require_at_least(self, 16, "cells", "frames")
        if not self.zones or min(self.zones) < 1:
            raise ValueError("zones must hold at least one zone, numbered from 1")


@dataclass(frozen=True, kw_only=True)
class ExtractSettings:
    points: int = 1024
    # Slower changes are drifting brightness, not waves: 0.25 rad/s is a period of 25 s.
    min_omega_rad_s: float = 0.25
    fit_depth: bool = True  # false takes site.depth_m as exact
    equalise: ClassVar[bool] = True  # find the waves in the ranks of the grey levels
    keep_images: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require_positive(self, "points")
        require_at_least(self, 0, "min_omega_rad_s")


class UnequalisedExtractSettings(ExtractSettings):
    """What models of format 1 were trained on."""

    equalise = False


class ImageExtractSettings(ExtractSettings):
    """Extraction that keeps the images too, for the models that take them."""

    keep_images = True
