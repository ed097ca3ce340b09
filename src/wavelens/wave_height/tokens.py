"""Records to the tensors that SPT takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from wavelens.radar.extraction import Record
from wavelens.wave_height.features import POINT_FEATURES, SEQUENCE_FEATURES, Cloud, ranked_points
from wavelens.wave_height.settings import Settings


@dataclass(frozen=True)
class Tokens:
    """S sequences, each with a pool of P points to choose from."""

    points: Tensor  # (S, P, point features)
    context: Tensor  # (S, sequence features)
    amplitude: Tensor  # (S, P)

    @classmethod
    def of(cls, records: Sequence[Record], settings: Settings, stored: int, depth_m: float) -> Self:
        pool = stored if settings.sampled else settings.points
        points = np.empty((len(records), pool, len(settings.point_features)), np.float32)
        context = np.empty((len(records), len(settings.sequence_features)), np.float32)
        amplitude = np.empty((len(records), pool), np.float32)
        for row, record in enumerate(records):
            cloud = Cloud(record, ranked_points(record, pool, settings.slow_points), depth_m)
            for column, name in enumerate(settings.point_features):
                points[row, :, column] = POINT_FEATURES[name](cloud)
            context[row] = [SEQUENCE_FEATURES[name](cloud) for name in settings.sequence_features]
            amplitude[row] = np.sqrt(cloud.power)
        return cls(*map(torch.from_numpy, (points, context, amplitude)))

    def __len__(self) -> int:
        return len(self.points)

    def to(self, device: torch.device) -> "Tokens":
        return Tokens(self.points.to(device), self.context.to(device), self.amplitude.to(device))

    def batch(self, rows: Tensor, count: int, luck: Tensor | None = None) -> Tensor:
        """(rows, count, features): the strongest points or, given `luck`, a draw by amplitude.

        With luck uniform in 0..1, keeping the highest amplitude / -log(luck) draws without
        replacement in proportion to amplitude (Efraimidis and Spirakis, 2006).
        """
        if luck is None:
            points = self.points[rows, :count]
        else:
            drawn = (self.amplitude[rows] / -luck.log()).topk(count, sorted=False).indices
            points = self.points[rows[:, None], drawn]
        return torch.cat([points, self.context[rows, None].expand(-1, count, -1)], dim=-1)

    def moments(self) -> tuple[Tensor, Tensor]:
        """Each feature's mean and spread. One that never varies gets a spread of 1."""
        columns = [*self.points.unbind(-1), *self.context.unbind(-1)]
        spread, mean = torch.tensor([torch.std_mean(each, correction=0) for each in columns]).T
        return mean, torch.where(spread > 1e-3 * mean.abs(), spread, 1)
