"""What the model is told about each point and each sequence, by the names in params.yaml.

The default's features are ratios or differences, which a change of gain leaves alone, and take
angles only as cosines to the radar's look, so that all zones and their mirror images look alike.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from wavelens.arrays import Array
from wavelens.radar.dispersion import shell_offset
from wavelens.radar.extraction import (
    SKEWNESS_CELLS,
    Record,
    current_of,
    look_rad,
    points_of,
    shell_of,
)
from wavelens.radar.sequence import Grid
from wavelens.radar.waves import look_cosines, transfer

TINY_POWER = 1e-30
TINY_K = 1e-3
CLEAR_SPREADS = 4
SIGNAL_POINTS = 256
FAINT = 2e-3  # of the background: weaker power is noise, and its logarithm would be wild


@dataclass(frozen=True)
class Cloud:
    """A sequence's ranked points, with the record that they came from."""

    record: Record
    points: Array
    depth_m: float

    @cached_property
    def k(self) -> Array:
        k: Array = np.hypot(self.points[:, 0], self.points[:, 1]) + TINY_K
        return k

    @cached_property
    def power(self) -> Array:
        return self.points[:, 3] + np.float64(TINY_POWER)

    def look_cosine(self) -> Array:
        """1 for waves that run away from the antenna."""
        look = look_rad(self.record)
        cosine: Array = self.points[:, :2] @ [np.sin(look), np.cos(look)] / self.k
        return cosine

    def shell_distance(self) -> Array:
        current = current_of(self.record).velocity
        offset = shell_offset(self.points, Grid.of(self.record), self.depth_m, current)
        return np.sqrt(np.abs(offset))

    @cached_property
    def layers(self) -> Array:
        """Waves, harmonic and background by frequency and direction, over the whole background."""
        layers = shell_of(self.record).astype(float)
        relative: Array = layers / (layers[2].sum() + FAINT * abs(layers[0].sum()) + TINY_POWER)
        return relative

    @cached_property
    def along(self) -> Array:
        """By direction: 1 along the look, and 0 across it."""
        return look_cosines(self.record) ** 2

    def moments(self, exponents: list[float], seen: ArrayLike = 1) -> Array:
        """The waves' power under other transfer functions. A height is the root of one such."""
        by_frequency = (self.layers[0] / seen).sum(axis=1)
        return _level(by_frequency @ np.power.outer(transfer(self.depth_m), np.negative(exponents)))

    def alignment(self) -> list[float]:
        by_direction = np.maximum(self.layers[0].sum(axis=0), 0) + TINY_POWER
        shares = by_direction / by_direction.sum()
        return [shares @ look_cosines(self.record), shares @ self.along]


def _level(power: ArrayLike) -> Array:
    level: Array = np.log(np.maximum(power, 0) + FAINT)
    return level


def _bands(power: Array, count: int, top: int = 24) -> Array:
    """The level in equal bands of the `top` lowest frequencies."""
    return _level(power[:top].reshape(count, -1).sum(axis=1))


def log_noise(record: Record) -> float:
    return float(np.log(record["noise_power"] + TINY_POWER))


def _near_floor(record: Record) -> float:
    """A receiver clips what falls below its floor, which changes the other features. This is 0
    where the darkest samples are well clear of it, and so lets the law allow for just that."""
    clearance = max(record["intensity_p05"], 0) / (record["intensity_spread"] + TINY_POWER)
    return max(math.exp(-clearance) - math.exp(-CLEAR_SPREADS), 0)


def log_snr(cloud: Cloud) -> float:
    return float(np.log(cloud.power.sum()) - log_noise(cloud.record))


POINT_FEATURES: dict[str, Callable[[Cloud], Array]] = {
    "kx": lambda cloud: cloud.points[:, 0],
    "ky": lambda cloud: cloud.points[:, 1],
    "omega": lambda cloud: cloud.points[:, 2],
    "power": lambda cloud: cloud.points[:, 3],
    "log_k": lambda cloud: np.log(cloud.k),
    "look_cosine": Cloud.look_cosine,
    "point_snr": lambda cloud: np.log(cloud.power) - log_noise(cloud.record),
    "shell_distance": Cloud.shell_distance,
}

# Each gives one number or several, which are joined to every point of their sequence.
SEQUENCE_FEATURES: dict[str, Callable[[Cloud], ArrayLike]] = {
    "zone": lambda cloud: cloud.record["zone"],
    "log_range": lambda cloud: np.log1p(np.hypot(cloud.record["east_m"], cloud.record["north_m"])),
    "log_noise_power": lambda cloud: log_noise(cloud.record),
    "near_floor": lambda cloud: _near_floor(cloud.record),
    "skewness": lambda cloud: [cloud.record[f"skewness_{cells}"] for cells in SKEWNESS_CELLS],
    "wave_moments": lambda cloud: np.r_[
        cloud.moments([-0.8, 0, 0.5, 1, 1.7]),
        cloud.moments([1, 1.7], 0.1 + cloud.along),
        cloud.moments([1, 1.7], 0.4 + cloud.along),
    ],
    "wave_bands": lambda cloud: np.r_[
        _bands(cloud.layers[0].sum(axis=1), 8), _bands(cloud.layers[0] @ (1 - cloud.along), 4)
    ],
    "alignment": Cloud.alignment,
    "harmonic": lambda cloud: _level(cloud.layers[1].sum()),
    "background_bands": lambda cloud: np.r_[
        _bands(cloud.layers[2] @ cloud.along, 4, top=28),
        _bands(cloud.layers[2] @ (1 - cloud.along), 4, top=28),
    ],
}


def signal_cloud(record: Record) -> Cloud:
    """The strongest waves, whatever a model's settings. It knows no depth."""
    return Cloud(record, ranked_points(record, SIGNAL_POINTS, with_slow=False), depth_m=np.nan)


def ranked_points(record: Record, count: int, with_slow: bool) -> Array:
    """The strongest `count`, padded with powerless points where a small grid has fewer."""
    points = points_of(record)
    if with_slow:
        points = np.concatenate([points, points_of(record, "slow_points")])
        points = points[np.argsort(-points[:, 3], kind="stable")]
    if len(points) < count:
        points = np.pad(points, ((0, count - len(points)), (0, 0)))
    return points[:count]
