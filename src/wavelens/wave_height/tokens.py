"""Records to the tensors that SPT takes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from wavelens.radar.extraction import Record
from wavelens.wave_height.features import POINT_FEATURES, SEQUENCE_FEATURES, Cloud, ranked_points
from wavelens.wave_height.settings import Settings

ABSENT = -1


def recordings_of(records: Sequence[Record]) -> Tensor:
    """(recordings, zones) indices of the records that start together, padded with ABSENT."""
    groups = defaultdict(list)
    for row, record in enumerate(records):
        groups[record["time_ms"]].append(row)
    most = max(map(len, groups.values()))
    return torch.tensor([rows + [ABSENT] * (most - len(rows)) for rows in groups.values()])


@dataclass(frozen=True)
class Tokens:
    """S sequences, each with a pool of P points to choose from."""

    points: Tensor  # (S, P, point features)
    context: Tensor  # (S, sequence features)
    amplitude: Tensor  # (S, P)

    @classmethod
    def of(cls, records: Sequence[Record], settings: Settings, depth_m: float) -> Self:
        pool = settings.pooled_points
        points = np.empty((len(records), pool, len(settings.point_features)), np.float32)
        amplitude, context = np.empty((len(records), pool), np.float32), []
        for row, record in enumerate(records):
            cloud = Cloud(record, ranked_points(record, pool, settings.slow_points), depth_m)
            for column, name in enumerate(settings.point_features):
                points[row, :, column] = POINT_FEATURES[name](cloud)
            values = [SEQUENCE_FEATURES[name](cloud) for name in settings.sequence_features]
            context.append(np.hstack([[], *values]))
            amplitude[row] = np.sqrt(cloud.power)
        return cls(*map(torch.from_numpy, (points, np.array(context, np.float32), amplitude)))

    @property
    def pool(self) -> int:
        return self.points.shape[1]

    def to(self, device: torch.device) -> "Tokens":
        return Tokens(self.points.to(device), self.context.to(device), self.amplitude.to(device))

    def draw(self, rows: Tensor, count: int, luck: Tensor) -> Tensor:
        """(*rows, count, point features): the whole pool, or a draw by amplitude from a larger.

        With luck uniform in 0..1, keeping the highest amplitude / -log(luck) draws without
        replacement in proportion to amplitude (Efraimidis and Spirakis, 2006).
        """
        if count == self.pool:
            return self.points[rows]
        drawn = (self.amplitude[rows] / -luck.log()).topk(count, sorted=False).indices
        return self.points[rows[..., None], drawn]

    def moments(self) -> tuple[Tensor, Tensor]:
        """Each feature's mean and spread. One that never varies gets a spread of 1."""
        columns = [*self.points.unbind(-1), *self.context.unbind(-1)]
        spread, mean = torch.tensor([torch.std_mean(each, correction=0) for each in columns]).T
        return mean, torch.where(spread > 1e-3 * mean.abs() + 1e-6, spread, 1)
