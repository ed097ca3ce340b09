"""SPT with the scaling of its input and output: tokens in, metres out."""

import torch
from torch import Tensor, nn

from wavelens.models.spt import SpectralPointTransformer
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import Tokens

POINTS_AT_ONCE = 2**14
LOWEST_HS_M = 0.01


class HeightNetwork(nn.Module):
    mean: Tensor
    spread: Tensor
    typical: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        features = len(settings.features)
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("typical", torch.zeros(()))
        self.spt = SpectralPointTransformer(
            features,
            settings.heads,
            settings.width,
            settings.blocks,
            offset_attention=settings.attention == "offset",
            qk_norm=settings.qk_norm,
            dropout=settings.dropout,
        )

    def target(self, hs: Tensor) -> Tensor:
        return hs.log() if self.settings.log_target else hs

    def forward(self, batch: Tensor) -> Tensor:
        """Estimates of the target, for a batch from `Tokens.batch`."""
        estimate: Tensor = self.spt((batch - self.mean) / self.spread).float() + self.typical
        return estimate

    @torch.no_grad()
    def heights(self, tokens: Tokens, draws: int | None = None) -> Tensor:
        """Metres. Every sequence gets the same luck, so its height is always the same."""
        device, count = tokens.points.device, self.settings.points
        lucks: list[Tensor | None] = [None]
        if self.settings.sampled:
            shape = draws or self.settings.draws, tokens.amplitude.shape[1]
            lucks = list(torch.rand(shape, generator=torch.Generator().manual_seed(0)).to(device))
        estimates = [
            torch.stack([self(tokens.batch(rows, count, luck)) for luck in lucks]).mean(dim=0)
            for rows in torch.arange(len(tokens), device=device).split(POINTS_AT_ONCE // count or 1)
        ]
        estimate = torch.cat(estimates)
        return (estimate.exp() if self.settings.log_target else estimate).clamp(min=LOWEST_HS_M)
