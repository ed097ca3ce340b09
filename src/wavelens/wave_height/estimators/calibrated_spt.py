"""The built-in SPT, brought to a station by its labels.

Two things learn from them. A calibration corrects the network as it is, which few labels suffice
for; and copies of the network are trained on, which takes many. Held-out labels share out the say.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.common.arrays import Array
from wavelens.models.storage import part, prefixed
from wavelens.radar.record import Record
from wavelens.training.loop import Callbacks, fit
from wavelens.wave_height.anchor import Anchor
from wavelens.wave_height.builtin import Builtin
from wavelens.wave_height.card import HeightCard
from wavelens.wave_height.distillation import distilled
from wavelens.wave_height.estimates import Estimates
from wavelens.wave_height.estimators.base import Estimator, Fitted, TrainingSet
from wavelens.wave_height.features import ZoneView, of_the_images
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.objective import EnsembleObjective
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import ABSENT, Tokens

HUBER_DELTA = 0.1  # of log height
DOUBTING_LABELS = 20  # the trained copies start as if this many labels had spoken against them
# Over the first range the correction becomes a constant, and the interval gains the built-in
# model's. Over the second, the constant fades too.
UNFAMILIAR_NOVELTY, ALIEN_NOVELTY = (1.3, 2.2), (2.0, 5.0)
ERROR_EXPONENT = 0.3  # of the network's own error, which is mostly that of not knowing the station


@dataclass(frozen=True)
class FineTuning(EnsembleObjective):
    anchored: Tensor  # each sequence's log height, from the anchor that left it out; or NaN

    def zone_losses(self, member: nn.Module, rows: Tensor, present: Tensor) -> Tensor:
        tokens, hs = self.tokens, self.hs[rows]
        points = tokens.draw(rows, self.settings.points)
        log_hs = member(points, tokens.context[rows], tokens.log_unit[rows], present).log_hs
        losses = functional.huber_loss(log_hs, hs.log(), reduction="none", delta=HUBER_DELTA)
        # By height, so that the few storms are not traded for the many calms.
        return losses * hs / (HUBER_DELTA**2 * self.hs.mean())

    def zone_heights(self, member: nn.Module, rows: Tensor) -> Tensor:
        assert isinstance(member, HeightNetwork)
        return member.heights(self.tokens, rows).log_hs.exp()

    def blend(self, members: nn.Module) -> tuple[float, Tensor]:
        """The members' best share beside the anchor, and the held-out heights that it gives."""
        corrections, residuals = (
            self.held_out(members).log() - self.anchored,
            self.hs.log() - self.anchored,
        )
        best = (self.hs * corrections * residuals).nansum() / (
            self.hs * corrections**2 + 1e-9
        ).nansum()
        labels = int(self.anchored[self.tokens.rows[:, 0]].isfinite().sum())
        share = float(best.clamp(0, 1)) * labels / (labels + DOUBTING_LABELS)
        return share, (self.anchored + share * corrections).exp()

    def validation_error(self, network: nn.Module) -> float:
        return (self.blend(network)[1] - self.hs).square().nanmean().sqrt().item()


@dataclass(frozen=True)
class CalibratedSpt(Estimator):
    anchor: Anchor  # the built-in network or, without one, an untrained network
    members: Sequence[HeightNetwork]
    members_share: float
    antenna_height_m: float
    pretrained: bool

    @classmethod
    def fit(cls, data: TrainingSet, callbacks: Callbacks) -> Fitted:
        settings, log_hs, fold = data.settings, np.log(data.zone_hs), data.zone_fold
        tokens = Tokens.of(data.recordings, settings, data.antenna_height_m)
        start = _starting_network(data, tokens)
        own = _tokens_for(start, data.recordings, data.antenna_height_m, (settings, tokens))
        # A new rotation time or size is no reason to give up a calibration.
        view = ZoneView.of(data.recordings[0][0], "waves", 1, data.antenna_height_m)
        is_image_feature = of_the_images(view, start.settings.sequence_features)
        anchor, *anchors = Anchor.fit(
            start, own, log_hs, fold, range(settings.members), is_image_feature
        )

        anchored = np.full(len(log_hs), np.nan)
        for number, each in enumerate(anchors):
            if len(rows := own.rows[torch.from_numpy(fold == number)[own.rows[:, 0]]]):
                guess, _, correction, (least, _, most), *_ = each.heights(own, rows)
                anchored[rows[rows != ABSENT].numpy()] = guess + correction.clip(least, most)
        objective = FineTuning.of(data, tokens, anchored)

        def build() -> nn.Module:
            first = _first_member(data.builtin, objective)
            return nn.ModuleList(first() for _ in range(settings.members))

        trained, history = fit(build, objective, settings, objective.hs.device, callbacks)
        shared = objective.blend(trained)[0], data.antenna_height_m, data.builtin is not None
        members = [each for each in trained.cpu().children() if isinstance(each, HeightNetwork)]
        by_fold = [cls(a, [m], *shared) for a, m in zip(anchors, members, strict=True)]
        return Fitted(cls(anchor, members, *shared), by_fold, history)

    @classmethod
    def restore(cls, card: HeightCard, weights: dict[str, Tensor]) -> Self:
        settings = card.settings
        anchor_settings = _seeing_zones_as(card.builtin_settings or settings, settings)
        return cls(
            Anchor.restore(anchor_settings, part("anchor", weights)),
            [
                HeightNetwork.restore(settings, part(f"members.{n}", weights))
                for n in range(settings.members)
            ],
            weights["members_share"].item(),
            card.antenna_height_m,
            card.pretrained,
        )

    def weights(self) -> dict[str, Tensor]:
        members = prefixed("members", nn.ModuleList(self.members).state_dict())
        share = {"members_share": torch.tensor(self.members_share, dtype=torch.float64)}
        return prefixed("anchor", self.anchor.weights()) | members | share

    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        network = self.anchor.network
        tokens = Tokens.of(recordings, network.settings, self.antenna_height_m)
        guess, error, correction, span, novelty, storminess = self.anchor.heights(
            tokens, tokens.rows
        )
        least, usual, most = span
        if self.members_share:
            made = network.settings, tokens
            own = _tokens_for(self.members[0], recordings, self.antenna_height_m, made)
            trained = np.mean([member.heights(own).log_hs for member in self.members], axis=0)
            correction += self.members_share * (trained - guess - correction)
        correction = correction.clip(least, most)
        if not self.pretrained:
            return Estimates.of(np.exp(guess + correction), np.maximum(novelty * storminess, 1))
        fallback = np.interp(novelty, UNFAMILIAR_NOVELTY, (0, 1))
        correction += fallback * (usual - correction)
        hs = np.exp(guess + np.interp(novelty, ALIEN_NOVELTY, (1, 0)) * correction)
        difficulty = error**ERROR_EXPONENT * np.sqrt(storminess)
        return Estimates.of(hs, difficulty, fallback, fallback * network.log_width(error))

    def contributions(self, record: Record) -> tuple[Array, Array]:
        network = self.anchor.network if self.pretrained else self.members[0]
        tokens = Tokens.of([[record]], network.settings, self.antenna_height_m)
        points = ZoneView.of(record, network.settings.point_kind, tokens.pool).points
        return points, network.contributions(tokens).numpy()


def _starting_network(data: TrainingSet, tokens: Tokens) -> HeightNetwork:
    if data.builtin:
        settings = _seeing_zones_as(data.builtin.card.settings, data.settings)
        return HeightNetwork.restore(settings, data.builtin.heights.state_dict())
    torch.manual_seed(data.settings.seed)
    log_hs = torch.from_numpy(data.zone_hs).float().log()
    return HeightNetwork.fitted_to(tokens, log_hs, data.settings).eval()


def _first_member(builtin: Builtin | None, objective: FineTuning) -> Callable[[], HeightNetwork]:
    """What makes each member: the built-in network if that takes the same features, or else a new
    one. Either is set to the station's mean height."""
    settings, tokens, log_hs = objective.settings, objective.tokens, objective.hs.log()
    untrained = partial(HeightNetwork.fitted_to, tokens, log_hs, settings)
    if not builtin or builtin.card.settings.inputs != settings.inputs:
        return untrained
    if builtin.card.settings.architecture == settings.architecture:
        member = HeightNetwork.restore(settings, builtin.heights.state_dict()).to(log_hs.device)
    else:
        member = distilled(builtin.heights, settings, tokens)
    with torch.no_grad():
        member.head.bias[0] += (log_hs - member.heights(tokens).log_hs).mean()
    return partial(copy.deepcopy, member)


def _seeing_zones_as(settings: Settings, wanted: Settings) -> Settings:
    return replace(settings, across_zones=wanted.across_zones)


def _tokens_for(
    network: HeightNetwork,
    recordings: Sequence[Zones],
    antenna_height_m: float,
    made: tuple[Settings, Tokens],
) -> Tokens:
    """Those already `made`, if they are the same."""
    if network.settings.tokenisation == made[0].tokenisation:
        return made[1]
    return Tokens.of(recordings, network.settings, antenna_height_m)
