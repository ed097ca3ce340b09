"""What is kept of a sequence: from its header alone, to all that a model needs."""

from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.current import Current
from wavelens.radar.depth import Depth
from wavelens.radar.grey_scale import GreyScale
from wavelens.radar.repair import Damage
from wavelens.radar.sequence import Grid
from wavelens.radar.shadows import Shadows

# Raise this whenever a record gains a value or one changes: it retires cached ones.
RECORD_VERSION = 4


@dataclass(frozen=True, kw_only=True)
class Header:
    """What is known without reading the images."""

    time_ms: int | None  # of the start, since 1970
    zone: int
    simulated: bool
    moving: bool
    grid: Grid
    file: str = ""
    digest: str = ""  # of the file's content

    @property
    def place(self) -> tuple[int, int, int]:
        return self.zone, round(self.grid.east_m), round(self.grid.north_m)


@dataclass(frozen=True, kw_only=True)
class PointRecord(Header):
    points: Array  # (n, 4) rows of kx, ky, omega and power, strongest first


@dataclass(frozen=True)
class Waves:
    """The waves in a sequence's equalised images."""

    points: Array  # the strongest, reassigned
    noise_power: float
    shell: Array  # (3, frequency, direction) image power: waves, first harmonic and background


@dataclass(frozen=True, kw_only=True)
class Record(PointRecord):
    # Of the images as they were recorded.
    damage: Damage
    grey: GreyScale
    skewness: Array  # at each of shadows.SCALES_CELLS
    slow_points: Array  # those below extract.min_omega_rad_s that would rank among `points`
    noise_power: float
    shell_share: float  # of the strongest points' power, on the dispersion shell

    # Whatever their grey scale.
    depth: Depth
    current: Current
    waves: Waves
    shadows: Shadows

    images: bytes = b""  # kept only for a model that takes them, in half precision

    @property
    def image_array(self) -> Array:
        return np.frombuffer(self.images, np.float16).reshape(-1, self.grid.ny, self.grid.nx)
