"""SPT as it is pretrained across stations: a recording's zones to their heights and errors.

Shapes: B recordings of up to Z zones, each with N points.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wavelens.common.arrays import Array
from wavelens.models.spt import SpectralPointTransformer
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import ABSENT, Tokens

CONTEXT_WIDTH = 192
EMBEDDING_WIDTH = 128
TOKEN_CONTEXT_WIDTH = 16  # of a zone's context, as it is joined to each of its points
LEAST_ERROR = 0.02
# Of log height: what a real buoy, and physics that no simulated station has, add to the error.
UNFORESEEN_ERROR = 0.1


def spt_of(settings: Settings, features: int, outputs: int = 1) -> SpectralPointTransformer:
    """An untrained SPT of the settings' size."""
    return SpectralPointTransformer(
        features,
        settings.heads,
        settings.width,
        settings.blocks,
        offset_attention=settings.attention == "offset",
        qk_norm=settings.qk_norm,
        dropout=settings.dropout,
        outputs=outputs,
    )


class Scaler(nn.Module):
    """Standardises features, and holds them to the range that a network has met."""

    mean: Tensor
    spread: Tensor
    limits: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("limits", torch.zeros(2, features))

    def fit(self, values: Tensor) -> None:
        """To (n, features). One that never varies is held at its value."""
        if values.shape[1]:
            spread, self.mean = torch.std_mean(values, dim=0, correction=0)
            self.spread = torch.where(spread > 1e-3 * self.mean.abs() + 1e-6, spread, 1)
            self.limits = torch.stack(values.aminmax(dim=0))

    def forward(self, values: Tensor) -> Tensor:
        standard = (values.clamp(*self.limits) - self.mean) / self.spread
        return 3 * torch.asinh(standard / 3)  # so that a rare value does not drown the rest


class Residual(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        expand, shrink = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.change = nn.Sequential(
            nn.LayerNorm(width), expand, nn.SiLU(), nn.Dropout(dropout), shrink
        )

    def forward(self, values: Tensor) -> Tensor:
        changed: Tensor = values + self.change(values)
        return changed


class Heights(NamedTuple):
    """The network's results for each zone."""

    log_hs: Tensor
    error: Tensor  # the standard error of `log_hs`
    embedding: Tensor  # what both are read from


class HeightNetwork(nn.Module):
    # Errors at stations that it has not met stay within this many standard errors, nine in ten.
    interval_width: Tensor

    def __init__(self, settings: Settings, context_features: int) -> None:
        super().__init__()
        self.settings = settings
        point_features, dropout = len(settings.point_features), settings.dropout
        self.scale_points, self.scale_context = Scaler(point_features), Scaler(context_features)
        self.encode = nn.Sequential(
            nn.Linear(context_features + 1, CONTEXT_WIDTH),
            Residual(CONTEXT_WIDTH, dropout),
            nn.LayerNorm(CONTEXT_WIDTH),
            nn.Linear(CONTEXT_WIDTH, EMBEDDING_WIDTH),
        )
        self.brief = nn.Linear(EMBEDDING_WIDTH, TOKEN_CONTEXT_WIDTH)
        self.spt = spt_of(settings, point_features + TOKEN_CONTEXT_WIDTH, EMBEDDING_WIDTH)
        self.clarity = nn.Linear(EMBEDDING_WIDTH, 1)
        self.combine = nn.Sequential(
            nn.Linear(2 * EMBEDDING_WIDTH + 2, EMBEDDING_WIDTH),
            Residual(EMBEDDING_WIDTH, dropout),
            nn.LayerNorm(EMBEDDING_WIDTH),
        )
        self.head = nn.Linear(EMBEDDING_WIDTH, 2)
        self.register_buffer("interval_width", torch.ones(()))

    @classmethod
    def fitted_to(cls, tokens: Tokens, log_hs: Tensor, settings: Settings) -> "HeightNetwork":
        """An untrained one, scaled to these sequences, that gives each their mean answer."""
        network = cls(settings, tokens.context.shape[1]).to(log_hs.device)
        network.scale_points.fit(tokens.points.flatten(0, 1))
        network.scale_context.fit(tokens.context)
        with torch.no_grad():
            network.head.weight.zero_()
            network.head.bias[0], network.head.bias[1] = (log_hs - tokens.log_unit).mean(), -1
        return network

    @classmethod
    def restore(cls, settings: Settings, weights: dict[str, Tensor]) -> "HeightNetwork":
        network = cls(settings, len(weights["scale_context.mean"]))
        network.load_state_dict(weights)
        return network.eval()

    def forward(
        self, points: Tensor, context: Tensor, log_unit: Tensor, present: Tensor
    ) -> Heights:
        """(B, Z, N, point features), (B, Z, sequence features), (B, Z) and (B, Z)."""
        # A CPU gains by skipping absent zones. On a GPU, looking for them would make the host wait.
        wanted = present if present.is_cpu else ...
        encoded, tokens = self.spt_inputs(points[wanted], context[wanted])
        zones = encoded.new_zeros(*present.shape, EMBEDDING_WIDTH)
        zones[wanted] = encoded + self.spt(tokens.flatten(0, -3)).view_as(encoded)

        # Each zone sees the waves from another side, so each hears the others, the clearest most.
        shares = self.clarity(zones).masked_fill(~present[..., None], -1e4).softmax(dim=1)
        others = (shares * zones).sum(dim=1, keepdim=True).expand_as(zones)
        unit_shift = (shares[..., 0] * log_unit).sum(dim=1, keepdim=True) - log_unit
        log_count = present.sum(dim=1, keepdim=True).clamp(max=3).log().expand_as(log_unit)
        setting = torch.stack([unit_shift, log_count], dim=-1)
        embedding = self.combine(torch.cat([zones, others, setting], dim=-1))
        height, log_error = self.head(embedding).float().unbind(-1)
        return Heights(height + log_unit, log_error.exp() + LEAST_ERROR, embedding)

    def spt_inputs(self, points: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """Each zone's encoded context, and its points with a brief of that joined to each."""
        context = self.scale_context(context)
        if self.training and self.settings.token_noise:
            context = context + self.settings.token_noise * torch.randn_like(context)
        # With a constant, so that it can be given no sequence features at all.
        encoded = self.encode(nn.functional.pad(context, (0, 1), value=1))
        brief = self.brief(encoded)[..., None, :].expand(*points.shape[:-1], -1)
        return encoded, torch.cat([self.scale_points(points), brief], dim=-1)

    @torch.no_grad()
    def heights(self, tokens: Tokens, recordings: Tensor | None = None) -> Heights:
        """Heights of the sequences in all the recordings, or in these rows, end to end."""
        parts = []
        wanted = tokens.rows if recordings is None else recordings
        for rows, points in tokens.batches(wanted, self.settings.points):
            heights = self(points, tokens.context[rows], tokens.log_unit[rows], rows != ABSENT)
            parts.append([each[rows != ABSENT] for each in heights])
        return Heights(*map(torch.cat, zip(*parts, strict=True)))

    def log_width(self, error: Array) -> Array:
        """The half-width in log height of the 90% interval, for this standard error."""
        width: Array = self.interval_width.item() * np.hypot(error, UNFORESEEN_ERROR)
        return width

    @torch.no_grad()
    def contributions(self, tokens: Tokens) -> Tensor:
        """The score of each point in the pool of a lone sequence."""
        return self.spt.contributions(self.spt_inputs(tokens.points, tokens.context)[1])[0]
