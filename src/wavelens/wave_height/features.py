"""What a model is told about each point and each sequence, by the names in params.yaml.

Angles enter only as cosines to the radar's look, so that all zones and their mirror images look
alike.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import shell_offset
from wavelens.radar.record import Record
from wavelens.radar.shell import SHAPE
from wavelens.radar.waves import look_cosines, transfer, wavenumbers_of

TINY_POWER = 1e-30
TINY_K = 1e-3
CLEAR_SPREADS = 4
SIGNAL_POINTS = 256
GRID_FEATURES = ("zone", "log_range", "geometry")
FAINT = 2e-3  # of the background: weaker power is noise, and its logarithm would be wild


@dataclass(frozen=True)
class ZoneView:
    """A sequence's record, with the points of it that a model takes."""

    record: Record
    points: Array
    noise_power: float
    antenna_height_m: float = math.nan

    @classmethod
    def of(cls, record: Record, kind: str, count: int, antenna_height_m: float = math.nan) -> Self:
        """The strongest `count` points, padded with powerless ones where a small grid has fewer.

        `kind` is "waves" for the reassigned points of the equalised images, "raw" for those of the
        images as recorded, and "all" for the same with the slow ones.
        """
        source = record.waves if kind == "waves" else record
        points = source.points
        if kind == "all":
            points = np.concatenate([points, record.slow_points])
            points = points[np.argsort(-points[:, 3], kind="stable")]
        if len(points) < count:
            points = np.pad(points, ((0, count - len(points)), (0, 0)))
        return cls(record, points[:count], source.noise_power, antenna_height_m)

    @cached_property
    def k(self) -> Array:
        k: Array = np.hypot(self.points[:, 0], self.points[:, 1]) + TINY_K
        return k

    @cached_property
    def power(self) -> Array:
        return self.points[:, 3] + np.float64(TINY_POWER)

    @property
    def log_noise(self) -> float:
        return math.log(self.noise_power + TINY_POWER)

    @property
    def log_snr(self) -> float:
        return math.log(self.power.sum()) - self.log_noise

    def look_cosine(self) -> Array:
        """1 for waves that run away from the antenna."""
        look = self.record.grid.look_rad
        cosine: Array = self.points[:, :2] @ [np.sin(look), np.cos(look)] / self.k
        return cosine

    def shell_distance(self) -> Array:
        record = self.record
        offset = shell_offset(
            self.points, record.grid, record.depth.best_m, record.current.velocity
        )
        return np.sqrt(np.abs(offset))

    @cached_property
    def layers(self) -> Array:
        return relative_layers(self.record)

    @cached_property
    def along(self) -> Array:
        """The squared cosine of each direction to the look: 1 along it, and 0 across it."""
        return look_cosines(self.record) ** 2

    @cached_property
    def frequency_shares(self) -> Array:
        """Each frequency's share of the waves' image power."""
        power = np.maximum(self.layers[0].sum(axis=1), 0) + 1e-9
        shares: Array = power / power.sum()
        return shares

    @cached_property
    def log_mean_k(self) -> float:
        return float(self.frequency_shares @ np.log(wavenumbers_of(self.record)))

    @cached_property
    def log_range(self) -> float:
        """The log range in metres of a typical cell, which is not zero even around the antenna."""
        grid = self.record.grid
        return math.log(math.hypot(grid.range_m, grid.nx * grid.dx_m / 4, grid.ny * grid.dy_m / 4))

    @property
    def log_shadowing_height(self) -> float:
        """The log height of waves as steep as the grazing angle: the unit that images show."""
        return math.log(self.antenna_height_m) - self.log_range - self.log_mean_k

    def moments(self, exponents: list[float], seen: ArrayLike = 1) -> Array:
        """The waves' power under other transfer functions. A height is the root of one such."""
        by_frequency = (self.layers[0] / seen).sum(axis=1)
        return level(by_frequency @ np.power.outer(transfer(self.record), np.negative(exponents)))

    def alignment(self) -> list[float]:
        by_direction = np.maximum(self.layers[0].sum(axis=0), 0) + TINY_POWER
        shares = by_direction / by_direction.sum()
        return [shares @ look_cosines(self.record), shares @ self.along]

    def bands_about_the_mean(self) -> Array:
        """Each layer's level by band and by angle to the look. The bands follow the waves."""
        offsets = np.arange(SHAPE[0]) - self.frequency_shares @ np.arange(SHAPE[0])
        along = self.along
        angles = np.column_stack([along**2, 2 * along * (1 - along), (1 - along) ** 2])

        def bands(layer: int, centres: Array, width: float) -> Array:
            windows = np.maximum(1 - np.abs(offsets - centres[:, None]) / width, 0)
            return level(windows @ self.layers[layer] @ angles).ravel()

        waves = bands(0, np.arange(-10, 9, 2), 2)
        harmonic, background = bands(1, np.arange(0, 9, 4), 4), bands(2, np.arange(-9, 10, 3), 3)
        return np.concatenate([waves, harmonic, background])

    def geometry(self) -> list[float]:
        """The sizes that shape an image, against the waves' length where that is what counts."""
        grid, log_k, log_range = self.record.grid, self.log_mean_k, self.log_range
        log_cell = math.log(grid.dx_m * grid.dy_m) / 2
        log_cells = math.log(grid.nx * grid.ny) / 2
        return [
            log_range - math.log(self.antenna_height_m),
            self.log_shadowing_height,
            log_k,
            log_k + log_cell,
            log_k + log_cell + log_cells,
            log_range - log_cell,
            log_range - log_cell - log_cells,
            log_cells,
            math.log(grid.frames),
            math.log(grid.rotation_time_s),
            math.tanh(math.exp(log_k) * self.record.depth.best_m),
            math.cos(4 * grid.look_rad),  # cells resolve their diagonals less well
        ]


def relative_layers(record: Record) -> Array:
    """Waves, harmonic and background by frequency and direction, over the whole background."""
    layers = record.waves.shell.astype(float)
    relative: Array = layers / (layers[2].sum() + FAINT * abs(layers[0].sum()) + TINY_POWER)
    return relative


def level(power: ArrayLike) -> Array:
    logarithm: Array = np.log(np.maximum(power, 0) + FAINT)
    return logarithm


def _bands(power: Array, count: int, top: int = 24) -> Array:
    """The level in equal bands of the `top` lowest frequencies."""
    return level(power[:top].reshape(count, -1).sum(axis=1))


def _near_floor(record: Record) -> float:
    """0 where the darkest samples lie well above a count of zero, and else nearly 1."""
    clearance = max(record.grey.p05, 0) / (record.grey.spread + TINY_POWER)
    return max(math.exp(-clearance) - math.exp(-CLEAR_SPREADS), 0)


POINT_FEATURES: dict[str, Callable[[ZoneView], Array]] = {
    "kx": lambda view: view.points[:, 0],
    "ky": lambda view: view.points[:, 1],
    "omega": lambda view: view.points[:, 2],
    "power": lambda view: view.points[:, 3],
    "log_k": lambda view: np.log(view.k),
    "relative_k": lambda view: np.log(view.k) - view.log_mean_k,
    "look_cosine": ZoneView.look_cosine,
    "point_snr": lambda view: np.log(view.power) - view.log_noise,
    "shell_distance": ZoneView.shell_distance,
}

# Each gives one number or several, which are joined to every point of their sequence.
SEQUENCE_FEATURES: dict[str, Callable[[ZoneView], ArrayLike]] = {
    "zone": lambda view: view.record.zone,
    "log_range": lambda view: math.log1p(view.record.grid.range_m),
    "log_noise_power": lambda view: view.log_noise,
    "near_floor": lambda view: _near_floor(view.record),
    "skewness": lambda view: view.record.skewness,
    "wave_moments": lambda view: np.r_[
        view.moments([-0.8, 0, 0.5, 1, 1.7]),
        view.moments([1, 1.7], 0.1 + view.along),
        view.moments([1, 1.7], 0.4 + view.along),
    ],
    "wave_bands": lambda view: np.r_[
        _bands(view.layers[0].sum(axis=1), 8), _bands(view.layers[0] @ (1 - view.along), 4)
    ],
    "alignment": ZoneView.alignment,
    "harmonic": lambda view: level(view.layers[1].sum()),
    "background_bands": lambda view: np.r_[
        _bands(view.layers[2] @ view.along, 4, top=28),
        _bands(view.layers[2] @ (1 - view.along), 4, top=28),
    ],
    "relative_bands": ZoneView.bands_about_the_mean,
    "geometry": ZoneView.geometry,
    "shadows": lambda view: view.record.shadows.responses.ravel(),
    "texture": lambda view: np.r_[view.record.shadows.moments.ravel(), view.record.shadows.overall],
    "clipping": lambda view: [view.record.shadows.floor_share, view.record.shadows.ceiling_share],
}


def of_the_images(view: ZoneView, names: Sequence[str]) -> Array:
    """For each number of the context, whether it describes the images rather than the grid."""
    sizes = [np.size(SEQUENCE_FEATURES[name](view)) for name in names]
    return np.repeat(np.isin(names, GRID_FEATURES, invert=True), sizes)


def context_of(view: ZoneView, names: Sequence[str]) -> Array:
    """The named sequence features, end to end."""
    return np.hstack([[], *(SEQUENCE_FEATURES[name](view) for name in names)])
