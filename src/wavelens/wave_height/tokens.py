"""Records to the tensors that SPT takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from wavelens.wave_height.features import POINT_FEATURES, ZoneView, context_of
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings

ABSENT = -1
POINTS_AT_ONCE = 2**14


def zone_rows(zone_counts: Sequence[int]) -> Tensor:
    """(recording, zone) numbers of sequences that lie end to end, padded with ABSENT."""
    counts = torch.tensor(zone_counts)[:, None]
    places = torch.arange(max(zone_counts))
    return torch.where(places < counts, counts.cumsum(dim=0) - counts + places, ABSENT)


@dataclass(frozen=True)
class Tokens:
    """R recordings of S sequences in all, each with a pool of P points to choose from."""

    points: Tensor  # (S, P, point features)
    context: Tensor  # (S, sequence features)
    amplitude: Tensor  # (S, P)
    log_unit: Tensor  # (S,) of the height that the images are a measure of
    rows: Tensor  # (R, zone) sequences, padded with ABSENT

    @classmethod
    def of(cls, recordings: Sequence[Zones], settings: Settings, antenna_height_m: float) -> Self:
        """Compute the settings' features. Unless zones are seen together, each is a recording."""
        records, pool = [each for zones in recordings for each in zones], settings.pooled_points
        points = np.empty((len(records), pool, len(settings.point_features)), np.float32)
        amplitude, context, log_unit = np.empty((len(records), pool), np.float32), [], []
        for row, record in enumerate(records):
            view = ZoneView.of(record, settings.point_kind, pool, antenna_height_m)
            for column, name in enumerate(settings.point_features):
                points[row, :, column] = POINT_FEATURES[name](view)
            amplitude[row] = np.sqrt(view.power)
            context.append(context_of(view, settings.sequence_features))
            log_unit.append(view.log_shadowing_height)
        arrays = points, np.array(context, np.float32), amplitude, np.array(log_unit, np.float32)
        counts = list(map(len, recordings)) if settings.across_zones else [1] * len(records)
        return cls(*map(torch.from_numpy, arrays), rows=zone_rows(counts))  # type: ignore[misc]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        fields = {name: [vars(each)[name] for each in parts] for name in vars(parts[0])}
        counts = torch.cat([(rows != ABSENT).sum(dim=1) for rows in fields.pop("rows")]).tolist()
        return cls(**{n: torch.cat(each) for n, each in fields.items()}, rows=zone_rows(counts))

    @property
    def pool(self) -> int:
        return self.points.shape[1]

    def to(self, device: torch.device) -> "Tokens":
        return Tokens(*(tensor.to(device) for tensor in vars(self).values()))

    def recording_mean(self, values: Tensor) -> Tensor:
        """(S, n): for each sequence, the mean of its recording's values."""
        present = self.rows != ABSENT
        return zone_mean(values[self.rows], present)[present]

    def draw(self, rows: Tensor, count: int, uniform_draws: Tensor | None = None) -> Tensor:
        """(*rows, count, point features): the whole pool, or a draw by amplitude from a larger.

        Keeping the highest amplitude / -log(uniform draw) samples without replacement in
        proportion to amplitude (Efraimidis and Spirakis, 2006).
        """
        if count == self.pool:
            return self.points[rows]
        if uniform_draws is None:
            uniform_draws = torch.rand(*rows.shape, self.pool, device=rows.device)
        drawn = (self.amplitude[rows] / -uniform_draws.log()).topk(count, sorted=False).indices
        return self.points[rows[..., None], drawn]

    def batches(self, rows: Tensor, count: int, seed: int = 0) -> list[tuple[Tensor, Tensor]]:
        """Rows and their points, to predict from. Every sequence gets the same draw, so that its
        height is always the same."""
        generator = torch.Generator().manual_seed(seed)
        draws = torch.rand(self.pool, generator=generator).to(rows.device)
        parts = rows.split(POINTS_AT_ONCE // (count * rows.shape[1]) or 1)
        return [(part, self.draw(part, count, draws)) for part in parts]


def zone_mean(values: Tensor, present: Tensor) -> Tensor:
    """(B, Z, n): for each zone, the mean over the zones present in its recording."""
    shares = (present / present.sum(dim=1, keepdim=True))[..., None]
    return (values * shares).sum(dim=1, keepdim=True).expand_as(values)
