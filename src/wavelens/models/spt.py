"""The Spectral Point Transformer (Zhou, Wang, Su and Wang, doi 10.1109/JOE.2026.3724015).

Equation numbers are the paper's. Shapes: B sequences of N points, width d, M blocks.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Up to this many points, PyTorch's fused attention is slower to train on a CPU than the formula.
FEW_POINTS = 64


def mlp_layer(inputs: int, outputs: int) -> nn.Sequential:
    """Equation 1."""
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.SiLU())


class Attention(nn.Module):
    """Multi-head self-attention with query-key normalisation, equations 3 to 8."""

    def __init__(self, width: int, heads: int, qk_norm: bool) -> None:
        super().__init__()
        self.heads, self.qk_norm = heads, qk_norm
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.merge = nn.Linear(width, width, bias=False)

    def forward(self, points: Tensor) -> Tensor:
        projected = self.project(points).unflatten(-1, (3, self.heads, -1))  # equation 4
        q, k, v = projected.permute(2, 0, 3, 1, 4)  # each (B, heads, N, d / heads)
        if self.qk_norm:  # equation 6; the authors leave V alone, whatever equation 7 prints
            q, k = (functional.rms_norm(each, each.shape[-1:], eps=1e-6) for each in (q, k))
        if points.shape[1] <= FEW_POINTS:  # equation 5
            attended = (q @ k.mT * q.shape[-1] ** -0.5).softmax(dim=-1) @ v
        else:
            attended = functional.scaled_dot_product_attention(q, k, v)
        merged: Tensor = self.merge(attended.transpose(1, 2).flatten(2))
        return merged


class OffsetAttention(Attention):
    """The Point Cloud Transformer's variant, a row of Table III: Linear, BatchNorm and ReLU of
    the difference between the points and their attention."""

    def __init__(self, width: int, heads: int, qk_norm: bool) -> None:
        super().__init__(width, heads, qk_norm)
        self.refine = nn.Sequential(nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU())

    def forward(self, points: Tensor) -> Tensor:
        offset = points - super().forward(points)
        refined: Tensor = self.refine(offset.flatten(0, 1)).view_as(offset)
        return refined


class Block(nn.Module):
    """Equation 9."""

    def __init__(self, width: int, attention: Attention) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), attention)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, points: Tensor) -> Tensor:
        attended = points + self.attend(points)
        output: Tensor = attended + self.feed_forward(attended)
        return output


class SpectralPointTransformer(nn.Module):
    """(B, N, features) points, in any order, to (B, outputs) estimates."""

    def __init__(
        self,
        features: int,
        heads: int,
        width: int,
        blocks: int,
        *,
        offset_attention: bool = False,
        qk_norm: bool = True,
        dropout: float = 0.01,
        outputs: int = 1,
    ) -> None:
        super().__init__()
        attention = OffsetAttention if offset_attention else Attention
        pooled = 2 * (blocks + 1) * width
        self.embed = nn.Sequential(mlp_layer(features, width // 2), mlp_layer(width // 2, width))
        self.blocks = nn.ModuleList(
            Block(width, attention(width, heads, qk_norm)) for _ in range(blocks)
        )
        self.head = nn.Sequential(
            mlp_layer(pooled, pooled // 2), nn.Dropout(dropout), nn.Linear(pooled // 2, outputs)
        )

    def encode(self, points: Tensor) -> Tensor:
        """Each point's features at every depth: (B, N, (M + 1) d)."""
        levels = [self.embed(points)]  # equation 2: (B, N, d)
        for block in self.blocks:
            levels.append(block(levels[-1]))
        return torch.cat(levels, dim=-1)

    def forward(self, points: Tensor) -> Tensor:
        joined = self.encode(points)
        pooled = torch.cat([joined.max(dim=1).values, joined.mean(dim=1)], dim=-1)
        estimate: Tensor = self.head(pooled)  # equation 10
        return estimate

    def contributions(self, points: Tensor) -> Tensor:
        """Figure 4's score, (B, N): the cosine between a point's features and their mean."""
        joined = self.encode(points)
        return functional.cosine_similarity(joined, joined.mean(dim=1, keepdim=True), dim=-1)
