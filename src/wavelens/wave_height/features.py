"""What the model is told about each point and each sequence, by the names in params.yaml."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavelens.radar.dispersion import fit_shell, shell_distance
from wavelens.radar.extraction import INTENSITY_PERCENTILES, Record, points_of
from wavelens.radar.sequence import Array, Grid

TINY_POWER = 1e-30
TINY_K = 1e-3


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

    @property
    def power(self) -> Array:
        return self.points[:, 3] + np.float64(TINY_POWER)

    def look_cosine(self) -> Array:
        """1 for waves that run away from the antenna. In this frame all zones look alike."""
        look = np.arctan2(self.record["east_m"], self.record["north_m"])
        cosine: Array = self.points[:, :2] @ [np.sin(look), np.cos(look)] / self.k
        return cosine

    def shell_distance(self) -> Array:
        grid = Grid.of(self.record)
        current = fit_shell(points_of(self.record), grid, self.depth_m).current
        return np.sqrt(shell_distance(self.points, grid, self.depth_m, current))


def _log_power(power: float) -> float:
    return float(np.log(power + TINY_POWER))


def _column(name: str) -> Callable[[Cloud], float]:
    return lambda cloud: cloud.record[name]


POINT_FEATURES: dict[str, Callable[[Cloud], Array]] = {
    "kx": lambda cloud: cloud.points[:, 0],
    "ky": lambda cloud: cloud.points[:, 1],
    "omega": lambda cloud: cloud.points[:, 2],
    "power": lambda cloud: cloud.points[:, 3],
    "log_k": lambda cloud: np.log(cloud.k),
    "look_cosine": Cloud.look_cosine,
    "log_power": lambda cloud: np.log(cloud.power),
    "power_share": lambda cloud: np.sqrt(cloud.power / cloud.power.sum()),
    "shell_distance": Cloud.shell_distance,
}

# These are joined to every point of their sequence.
SEQUENCE_FEATURES: dict[str, Callable[[Cloud], float]] = {
    "zone": _column("zone"),
    "log_range": lambda cloud: np.log1p(np.hypot(cloud.record["east_m"], cloud.record["north_m"])),
    **{f"intensity_p{p:02}": _column(f"intensity_p{p:02}") for p in INTENSITY_PERCENTILES},
    "intensity_mean": _column("intensity_mean"),
    "intensity_spread": _column("intensity_spread"),
    "log_total_power": lambda cloud: _log_power(cloud.record["total_power"]),
    "log_noise_power": lambda cloud: _log_power(cloud.record["noise_power"]),
    "log_snr": lambda cloud: (
        _log_power(cloud.power.sum()) - _log_power(cloud.record["noise_power"])
    ),
}


def ranked_points(record: Record, count: int, with_slow: bool) -> Array:
    """The strongest `count`, padded with powerless points where a small grid has fewer."""
    points = points_of(record)
    if with_slow:
        points = np.concatenate([points, points_of(record, "slow_points")])
        points = points[np.argsort(-points[:, 3], kind="stable")]
    return np.pad(points[:count], ((0, max(count - len(points), 0)), (0, 0)))
