"""An ensemble of SPTs over a linear law, with the scaling of their input: tokens in, metres out.

Shapes: B recordings of Z zones, each with N points.
"""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn

from wavelens.models.spt import SpectralPointTransformer
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import ABSENT, Tokens

POINTS_AT_ONCE = 2**14
HS_LIMITS_M = 0.01, 30.0
ERROR_FLOOR_HS_M = 0.8  # below this, errors stop shrinking with the height
NOVELTY_EXPONENT = 0.4
RESIDUAL_SCALE = 0.3  # so that an untrained SPT does not drown the law
MOST_ZONES = 4  # the linear law has weights for each number of zones up to this


class HeightNetwork(nn.Module):
    mean: Tensor
    spread: Tensor
    law: Tensor  # (member, zones present - 1, term)
    leverage: Tensor  # (member, zones present - 1, term, term)

    def __init__(self, settings: Settings, features: int) -> None:
        """`features` counts those of a point and those of its sequence."""
        super().__init__()
        self.settings, self.own = settings, len(settings.point_features)
        shared = (features - self.own) * settings.across_zones
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        terms = features - self.own + shared + 1
        self.register_buffer("law", torch.zeros(settings.members, MOST_ZONES, terms))
        self.register_buffer("leverage", torch.zeros(*self.law.shape, terms))
        self.leverage[..., -1, -1] = 1  # with no law, nothing is novel
        self.members = nn.ModuleList(
            SpectralPointTransformer(
                features + shared,
                settings.heads,
                settings.width,
                settings.blocks,
                offset_attention=settings.attention == "offset",
                qk_norm=settings.qk_norm,
                dropout=settings.dropout,
            )
            for _ in range(settings.members)
        )

    def terms(self, context: Tensor, present: Tensor) -> Tensor:
        """(B, Z, term): a zone's context, the mean of it over the zones present, and 1."""
        terms = [(context - self.mean[self.own :]) / self.spread[self.own :]]
        if self.settings.across_zones:
            shares = (present / present.sum(dim=1, keepdim=True))[..., None]
            terms.append((terms[0] * shares).sum(dim=1, keepdim=True).expand_as(context))
        return torch.cat([*terms, context.new_ones(*present.shape, 1)], dim=-1)

    def tokens(self, points: Tensor, terms: Tensor) -> Tensor:
        """(B Z, N, features), as SPT takes them."""
        scaled = (points - self.mean[: self.own]) / self.spread[: self.own]
        joined = terms[:, :, None, :-1].expand(-1, -1, points.shape[2], -1)
        return torch.cat([scaled, joined], dim=-1).flatten(0, 1)

    def forward(self, member: int, points: Tensor, context: Tensor, present: Tensor) -> Tensor:
        """One member's (B, Z) estimates of the height or, under a linear law, of its logarithm."""
        terms = self.terms(context, present)
        estimate: Tensor = self.members[member](self.tokens(points, terms)).view_as(present).float()
        if not self.settings.linear_law:
            return estimate
        weights = self.law[member, _law_of(present), None]
        return (weights * terms).sum(dim=-1) + RESIDUAL_SCALE * estimate

    @torch.no_grad()
    def estimates(self, member: int, tokens: Tokens, recordings: Tensor) -> Tensor:
        """(B, Z, 2): a member's estimate, and how novel the recording is to it; 1 is usual.

        Every sequence gets the same luck in its draw, so its height is always the same.
        """
        count, generator = self.settings.points, torch.Generator().manual_seed(member)
        luck = torch.rand(tokens.pool, generator=generator).to(recordings.device)
        results = []
        for rows in recordings.split(POINTS_AT_ONCE // (count * recordings.shape[1]) or 1):
            context, present = tokens.context[rows], rows != ABSENT
            estimate = self(member, tokens.draw(rows, count, luck), context, present)
            terms, form = self.terms(context, present), self.leverage[member, _law_of(present)]
            novelty = (terms @ form * terms).sum(dim=-1) ** NOVELTY_EXPONENT
            results.append(torch.stack([estimate, novelty], dim=-1))
        return torch.cat(results)

    def heights(self, tokens: Tokens, recordings: Tensor) -> tuple[Tensor, Tensor]:
        """Each sequence's height and difficulty, from all the members."""
        estimates = [self.estimates(m, tokens, recordings) for m in range(len(self.members))]
        present, results = recordings != ABSENT, tokens.context.new_empty(len(tokens.context), 2)
        results[recordings[present]] = torch.stack(estimates).mean(dim=0)[present]
        return self.interpret(results)

    @torch.no_grad()
    def contributions(self, tokens: Tokens) -> Tensor:
        """The members' mean score of each point in the pool of a lone sequence."""
        terms = self.terms(tokens.context[None], torch.ones(1, 1, dtype=torch.bool))
        joined = self.tokens(tokens.points[None], terms)
        spts = cast(Iterable[SpectralPointTransformer], self.members)
        return torch.cat([spt.contributions(joined) for spt in spts]).mean(dim=0)

    def interpret(self, estimates: Tensor) -> tuple[Tensor, Tensor]:
        """Metres, and the difficulty that the error of their logarithm is taken to go with."""
        estimate, novelty = estimates.unbind(-1)
        hs = (estimate.exp() if self.settings.linear_law else estimate).clamp(*HS_LIMITS_M)
        return hs, novelty * (1 + (ERROR_FLOOR_HS_M / hs) ** 2).sqrt()


def _law_of(present: Tensor) -> Tensor:
    return present.sum(dim=1).clamp(max=MOST_ZONES) - 1
