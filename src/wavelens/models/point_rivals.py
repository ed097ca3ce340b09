"""SPT's rivals on the same points, from Table I of its paper: (B, N, features) to (B, 1).

The paper describes them in a sentence each. Their heads are sized to meet its parameter counts.
"""

import torch
from torch import Tensor, nn

from wavelens.models.spt import Attention, Block, OffsetAttention, mlp_layer


class NaivePointTransformer(nn.Module):
    """NPT: a point's power is its token, the rest is its position, and a class token sums up."""

    def __init__(self, features: int, power_column: int, heads: int, width: int, blocks: int):
        super().__init__()
        self.power_column = power_column
        self.embed_power = nn.Linear(1, width)
        self.embed_position = nn.Linear(features - 1, width)
        self.class_token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.blocks = nn.ModuleList(
            Block(width, Attention(width, heads, qk_norm=False)) for _ in range(blocks)
        )
        joined = (blocks + 1) * width
        self.head = nn.Sequential(mlp_layer(joined, 2 * joined), nn.Linear(2 * joined, 1))

    def forward(self, points: Tensor) -> Tensor:
        before, power, after = points.tensor_split([self.power_column, self.power_column + 1], -1)
        tokens = self.embed_power(power) + self.embed_position(torch.cat([before, after], -1))
        levels = [torch.cat([self.class_token.expand(len(points), -1, -1), tokens], dim=1)]
        for block in self.blocks:
            levels.append(block(levels[-1]))
        estimate: Tensor = self.head(torch.cat([level[:, 0] for level in levels], dim=-1))
        return estimate


class SimplePointCloudTransformer(nn.Module):
    """SPCT (Guo et al. 2021): convolutions, batch norms and offset attention."""

    def __init__(self, features: int, heads: int, width: int, blocks: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(_pointwise(features, width), _pointwise(width, width))
        self.attentions = nn.ModuleList(
            OffsetAttention(width, heads, qk_norm=False) for _ in range(blocks)
        )
        self.fuse = _pointwise(blocks * width, 8 * width)
        hidden = 3 * width // 4
        self.head = nn.Sequential(mlp_layer(16 * width, hidden), nn.Linear(hidden, 1))

    def forward(self, points: Tensor) -> Tensor:
        levels = [self.embed(points.mT).mT]
        for attention in self.attentions:
            levels.append(levels[-1] + attention(levels[-1]))
        fused = self.fuse(torch.cat(levels[1:], dim=-1).mT)  # (B, 8 d, N)
        estimate: Tensor = self.head(torch.cat([fused.amax(dim=-1), fused.mean(dim=-1)], dim=-1))
        return estimate


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv1d(inputs, outputs, 1), nn.BatchNorm1d(outputs), nn.ReLU())
