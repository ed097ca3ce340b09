"""Models of format 1, as releases 0.1.0 and 0.1.1 stored them. They give the answers of then."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from wavelens.models.storage import StoredModel, typed_card
from wavelens.radar.settings import UnequalisedExtractSettings
from wavelens.wave_height.card import HeightCard
from wavelens.wave_height.estimates import Estimates
from wavelens.wave_height.estimators.base import Estimator
from wavelens.wave_height.estimators.plain_spt import PlainSpt, zone_context
from wavelens.wave_height.records import Zones
from wavelens.wave_height.tokens import ABSENT, Tokens

NOVELTY_EXPONENT = 0.4
RESIDUAL_SCALE = 0.3


def migrated_card(stored: StoredModel) -> HeightCard:
    """A card of format 1 in today's form, with the extraction that its model was trained on."""
    old = stored.card
    settings = {name: value for name, value in old["settings"].items() if name != "linear_law"}
    additions = {
        "settings": settings | {"calibrated": False, "raw_points": True},
        "antenna_height_m": old["site"]["antenna_height_m"],
    }
    extract = UnequalisedExtractSettings(**old["extract"], fit_depth=False)
    return replace(typed_card(old | additions, HeightCard), extract=extract)


def estimator_of(stored: StoredModel) -> type[Estimator]:
    return LawUnderSpt if stored.card["settings"]["linear_law"] else PlainSpt


@dataclass(frozen=True)
class LawUnderSpt(PlainSpt):
    """A linear law for log height, with SPT on what it leaves. It can no longer be trained."""

    # mean and spread (feature,); law (member, zones - 1, term); leverage (..., term, term)
    tables: dict[str, Tensor]

    @classmethod
    def restore(cls, card: HeightCard, weights: dict[str, Tensor]) -> Self:
        return cls(**vars(PlainSpt.restore(card, weights)), tables=weights)

    def weights(self) -> dict[str, Tensor]:
        return self.tables

    def tokens(self, recordings: Sequence[Zones]) -> Tokens:
        raw, own = super().tokens(recordings), len(self.settings.point_features)
        mean, spread = self.tables["mean"], self.tables["spread"]
        points, context = (raw.points - mean[:own]) / spread[:own], raw.context - mean[own:]
        return replace(raw, points=points, context=context / spread[own:])

    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        tokens, law, leverage = self.tokens(recordings), self.tables["law"], self.tables["leverage"]
        present = tokens.rows != ABSENT
        terms = zone_context(tokens.context[tokens.rows], present, self.settings)[present]
        terms = torch.nn.functional.pad(terms, (0, 1), value=1)
        zones = present.sum(dim=1, keepdim=True).clamp(max=law.shape[1]).expand_as(present)[present]

        log_hs = (law[:, zones - 1] * terms).sum(dim=-1) + RESIDUAL_SCALE * self.member_outputs(
            tokens
        )
        leverages = (terms @ leverage * terms).sum(dim=-1)[:, zones - 1, torch.arange(len(terms))]
        novelty = (leverages**NOVELTY_EXPONENT).mean(dim=0)
        return Estimates.of(log_hs.mean(dim=0).exp().numpy(), novelty.numpy())
