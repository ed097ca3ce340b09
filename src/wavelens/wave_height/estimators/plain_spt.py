"""SPT and its rivals on points, as the paper trains them: from scratch, straight to metres."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.common.arrays import Array
from wavelens.models.own import own_network
from wavelens.models.point_rivals import NaivePointTransformer, SimplePointCloudTransformer
from wavelens.models.spt import SpectralPointTransformer
from wavelens.models.storage import part, prefixed
from wavelens.radar.record import Record
from wavelens.training.loop import Callbacks, fit
from wavelens.wave_height.card import HeightCard
from wavelens.wave_height.estimates import Estimates
from wavelens.wave_height.estimators.base import Estimator, Fitted, TrainingSet
from wavelens.wave_height.features import ZoneView
from wavelens.wave_height.network import spt_of
from wavelens.wave_height.objective import EnsembleObjective
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import ABSENT, Tokens, zone_mean


def zone_context(context: Tensor, present: Tensor, settings: Settings) -> Tensor:
    """(B, Z, features): a zone's own and, where zones are seen together, their mean."""
    means = [zone_mean(context, present)] if settings.across_zones else []
    return torch.cat([context, *means], dim=-1)


def joined(points: Tensor, context: Tensor) -> Tensor:
    """(B Z, N, features), as SPT takes them: each point with the context of its zone."""
    repeated = context[:, :, None].expand(-1, -1, points.shape[2], -1)
    return torch.cat([points, repeated], dim=-1).flatten(0, 1)


@torch.no_grad()
def outputs(
    spt: nn.Module, tokens: Tokens, wanted: Tensor, settings: Settings, seed: int
) -> Tensor:
    """A network's output for each sequence in the `wanted` rows, end to end."""
    parts = []
    for rows, points in tokens.batches(wanted, settings.points, seed):
        context = zone_context(tokens.context[rows], rows != ABSENT, settings)
        parts.append(spt(joined(points, context)).view_as(rows)[rows != ABSENT])
    return torch.cat(parts)


class PlainObjective(EnsembleObjective):
    @property
    def features(self) -> int:
        context = self.tokens.context.shape[1] * (1 + self.settings.across_zones)
        return self.tokens.points.shape[2] + context

    def build(self) -> nn.ModuleList:
        return _members(self.settings, self.features)

    def zone_losses(self, member: nn.Module, rows: Tensor, present: Tensor) -> Tensor:
        settings = self.settings
        points, context = self.tokens.draw(rows, settings.points), self.tokens.context[rows]
        if settings.power_jitter and "power" in settings.features:
            power = points[..., settings.point_features.index("power")]
            power *= 1 + settings.power_jitter * (2 * torch.rand_like(power[..., :1]) - 1)
        if settings.token_noise:
            points += settings.token_noise * torch.randn_like(points)
            context += settings.token_noise * torch.randn_like(context)
        hs = member(joined(points, zone_context(context, present, settings))).view_as(rows).float()
        return functional.huber_loss(hs, self.hs[rows], reduction="none")  # equation 11

    def zone_heights(self, member: nn.Module, rows: Tensor) -> Tensor:
        return outputs(member, self.tokens, rows, self.settings, seed=0)


@dataclass(frozen=True)
class PlainSpt(Estimator):
    members: nn.ModuleList
    settings: Settings
    antenna_height_m: float
    features: int  # of each point, with its zone's

    @classmethod
    def fit(cls, data: TrainingSet, callbacks: Callbacks) -> Fitted:
        tokens = Tokens.of(data.recordings, data.settings, data.antenna_height_m)
        objective = PlainObjective.of(data, tokens)
        members, history = fit(
            objective.build, objective, data.settings, objective.hs.device, callbacks
        )
        reading = data.settings, data.antenna_height_m
        whole, *by_fold = (
            cls(nn.ModuleList(each).cpu().eval(), *reading, objective.features)
            for each in [members.children(), *([member] for member in members.children())]
        )
        return Fitted(whole, by_fold, history)

    @classmethod
    def restore(cls, card: HeightCard, weights: dict[str, Tensor]) -> Self:
        stated = weights.get("features")  # but not in format 1
        features = int(stated or weights["members.0.embed.0.0.weight"].shape[1])
        members = _members(card.settings, features)
        members.load_state_dict(part("members", weights))
        return cls(members.eval(), card.settings, card.antenna_height_m, features)

    def weights(self) -> dict[str, Tensor]:
        features = {"features": torch.tensor(self.features)}
        return prefixed("members", self.members.state_dict()) | features

    def tokens(self, recordings: Sequence[Zones]) -> Tokens:
        return Tokens.of(recordings, self.settings, self.antenna_height_m)

    def member_outputs(self, tokens: Tokens) -> Tensor:
        """(member, sequence)."""
        each = [
            outputs(m, tokens, tokens.rows, self.settings, n) for n, m in enumerate(self.members)
        ]
        return torch.stack(each)

    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        return Estimates.of(self.member_outputs(self.tokens(recordings)).mean(dim=0).numpy())

    @torch.no_grad()
    def contributions(self, record: Record) -> tuple[Array, Array] | None:
        if self.settings.model != "spt":
            return None
        settings, tokens = self.settings, self.tokens([[record]])
        context = zone_context(tokens.context[None], tokens.rows != ABSENT, settings)
        spts = [each for each in self.members if isinstance(each, SpectralPointTransformer)]
        scores = [spt.contributions(joined(tokens.points[None], context))[0] for spt in spts]
        return ZoneView.of(record, settings.point_kind, tokens.pool).points, np.mean(scores, axis=0)


def _members(settings: Settings, features: int) -> nn.ModuleList:
    return nn.ModuleList(point_network(settings, features) for _ in range(settings.members))


def point_network(settings: Settings, features: int) -> nn.Module:
    """The untrained network that `settings.model` names, for points of so many features."""
    sizes = settings.heads, settings.width, settings.blocks
    match settings.model:
        case "spt":
            return spt_of(settings, features)
        case "npt":
            power = "power" if "power" in settings.features else "point_snr"
            return NaivePointTransformer(features, settings.point_features.index(power), *sizes)
        case "spct":
            return SimplePointCloudTransformer(features, *sizes)
    own: nn.Module = own_network(settings.model, features)
    return own
