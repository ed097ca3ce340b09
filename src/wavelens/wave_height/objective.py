"""What the training loop minimises for wave height."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.wave_height.law import fit_law
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import ABSENT, Tokens

LOG_HUBER_DELTA = 0.1  # errors beyond a tenth of the height count linearly
ZONE_DROPOUT = 0.15


@dataclass(frozen=True)
class HeightObjective:
    """Member m never learns from fold m, so its errors there are honest."""

    tokens: Tokens
    recordings: Tensor
    hs: Tensor  # by sequence, as is `fold`
    fold: Tensor
    settings: Settings
    pretrained: HeightNetwork | None = None

    @cached_property
    def examples(self) -> Tensor:
        """(member, example, zone): recordings, or lone sequences where zones are not seen together.

        A member with fewer than the others repeats some.
        """
        rows = self.recordings
        if not self.settings.across_zones:
            rows = rows[rows != ABSENT][:, None]
        learnt = [rows[self.fold[rows[:, 0]] != member] for member in range(self.settings.members)]
        turns = torch.arange(max(map(len, learnt)), device=rows.device)
        return torch.stack([each[turns % len(each)] for each in learnt])

    def __len__(self) -> int:
        return self.examples.shape[1]

    def build(self) -> HeightNetwork:
        tokens = self.tokens
        network = HeightNetwork(self.settings, tokens.points.shape[2] + tokens.context.shape[1])
        network.to(self.hs.device)
        if self.settings.linear_law:
            network.mean, network.spread = (each.to(self.hs.device) for each in tokens.moments())
            if self.pretrained:  # or what hardly varied in a few mild seas would get a wild weight
                network.spread = network.spread.maximum(self.pretrained.spread)
            fit_law(network, tokens, self.recordings, self.hs, self.fold, self.pretrained)
        return network

    def batch(self, examples: Tensor) -> tuple[Tensor, ...]:
        return (self.examples[:, examples],)

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        return torch.stack([self._loss(network, *each) for each in enumerate(batch[0])]).mean()

    def _loss(self, network: nn.Module, member: int, rows: Tensor) -> Tensor:
        settings, tokens, hs = self.settings, self.tokens, self.hs[rows]
        present = rows != ABSENT
        if settings.across_zones:
            kept = torch.rand_like(hs) * present
            present = (kept > ZONE_DROPOUT) | (kept == kept.amax(dim=1, keepdim=True))
        luck = torch.rand(*rows.shape, tokens.pool, device=rows.device)
        points = tokens.draw(rows, settings.points, luck)
        estimate = network(member, *self._augmented(points, tokens.context[rows]), present)
        if settings.linear_law:  # weighted by height, as the law is
            errors = hs * functional.smooth_l1_loss(
                estimate, hs.log(), reduction="none", beta=LOG_HUBER_DELTA
            )
        else:
            errors = functional.huber_loss(estimate, hs, reduction="none")  # equation 11
        return (errors * present).sum() / present.sum()

    def held_out(self, network: HeightNetwork, recordings: Tensor) -> tuple[Tensor, ...]:
        """The recordings that a member left out, with that member's heights and difficulties."""
        rows = recordings[self.fold[recordings[:, 0]] < self.settings.members]
        estimates, fold = torch.empty(*rows.shape, 2, device=rows.device), self.fold[rows[:, 0]]
        for member in fold.unique().tolist():
            estimates[fold == member] = network.estimates(member, self.tokens, rows[fold == member])
        return rows, *network.interpret(estimates)

    def validation_error(self, network: nn.Module) -> float:
        assert isinstance(network, HeightNetwork)
        rows, heights, _ = self.held_out(network, self.recordings)
        return (heights - self.hs[rows])[rows != ABSENT].square().mean().sqrt().item()

    def _augmented(self, points: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        settings = self.settings
        if settings.power_jitter and "power" in settings.features:
            power = points[..., settings.point_features.index("power")]
            power *= 1 + settings.power_jitter * (2 * torch.rand_like(power[..., :1]) - 1)
        if settings.token_noise:
            points += settings.token_noise * torch.randn_like(points)
            context += settings.token_noise * torch.randn_like(context)
        return points, context
