"""SMLA: a state-space model meets linear attention (Remote Sensing 17(17), 2969).

Equation numbers are the paper's. Feature maps are (batch, channels, height, width) and stay
channels-last in memory, so that viewing one as a sequence of tokens is free.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDE = 32  # of the deepest stage: an input's sides are multiples of this
STATE_TOKENS = 64  # the global state is as large as a sum over this many
WAVE_PRIOR = 0.02  # the share of pixels that an untrained network expects to be waves


def convolution(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


def depthwise(width: int) -> nn.Module:
    return nn.Conv2d(width, width, 3, padding=1, groups=width)


def to_tokens(features: Tensor) -> Tensor:
    """(batch, channels, height, width) -> (batch, L, channels)"""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def to_map(tokens: Tensor, height: int) -> Tensor:
    """(batch, L, channels) -> (batch, channels, height, width)"""
    features: Tensor = tokens.unflatten(1, (height, -1)).permute(0, 3, 1, 2)
    return features


class FeatureAwareSerialization(nn.Module):
    """The FAS block (section 3.2). Returns its features at strides 2 and 4."""

    layout = torch.channels_last  # an image of one channel does not say which it has

    def __init__(self, width: int, expansion: int) -> None:
        super().__init__()
        half, wide = width // 2, expansion * width
        self.first = nn.Sequential(convolution(1, half, 3, stride=2), nn.ReLU(inplace=True))
        self.pair = nn.Sequential(
            convolution(half, half, 3), nn.ReLU(inplace=True), convolution(half, half, 3)
        )
        self.last = nn.Sequential(
            convolution(half, wide, 3, stride=2), nn.ReLU(inplace=True), convolution(wide, width, 1)
        )

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        f1 = self.first(image).contiguous(memory_format=self.layout)
        f2 = f1 + self.pair(f1)
        return f2, self.last(f2)


class PixelPatches(nn.Module):
    """Table 2's stand-in for the FAS block: raw patches of pixels, projected."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.by_two = nn.Conv2d(1, width // 2, 2, stride=2)
        self.by_four = nn.Conv2d(width // 2, width, 2, stride=2)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        patches = self.by_two(image)
        return patches, self.by_four(patches)


def linear_attention(x: Tensor, b: Tensor, c: Tensor, m: Tensor) -> Tensor:
    """Non-causal linear attention, equations 3 to 6, with V = x, K = b and Q = c.

    x: (batch, L, heads, D); b, c: (batch, L, N); m: (batch, L, heads). The global state is
    scaled to a fixed number of tokens, so that it does not grow with the tile.
    """
    with torch.autocast(x.device.type, enabled=False):
        weighted = (m.float().unsqueeze(-1) * x.float()).flatten(2)  # (batch, L, heads * D)
        state = b.float().mT @ weighted  # equations 3 and 4: (batch, N, heads * D)
        return (c.float() @ (state * (STATE_TOKENS / x.shape[1]))).view(x.shape)  # equation 5


class StateSpaceMixer(nn.Module):
    """The NCLA layer with its projections and its gate (section 3.3)."""

    def __init__(self, width: int, heads: int, state: int) -> None:
        super().__init__()
        inner = 2 * width
        self.sizes = [inner, state, state]
        self.project_z = nn.Linear(width, inner, bias=False)
        self.project_xbc = nn.Linear(width, sum(self.sizes), bias=False)
        self.project_dt = nn.Linear(width, heads)
        self.local = depthwise(sum(self.sizes))
        self.a_log = nn.Parameter(torch.empty(heads).uniform_(0, math.log(16)))  # equation 2
        self.d = nn.Parameter(torch.ones(heads, 1))
        self.norm = nn.LayerNorm(inner)
        self.project_out = nn.Linear(inner, width, bias=False)
        step = torch.empty(heads).uniform_(math.log(0.001), math.log(0.1)).exp()
        self.project_dt.bias = nn.Parameter(step.expm1().log())  # softplus, inverted

    def forward(self, features: Tensor) -> Tensor:
        u, height = to_tokens(features), features.shape[2]
        z, xbc, dt = self.project_z(u), self.project_xbc(u), self.project_dt(u)  # equation 1
        x, b, c = to_tokens(functional.silu(self.local(to_map(xbc, height)))).split(self.sizes, -1)
        x = x.unflatten(-1, (len(self.d), -1))  # (batch, L, heads, D)
        m = functional.softplus(dt) * self.a_log.exp()
        y = linear_attention(x, b, c, m).to(x.dtype) + self.d.to(x.dtype) * x
        return to_map(self.project_out(self.norm(y.flatten(2)) * z), height)


class SoftmaxMixer(nn.Module):
    """Table 2's stand-in for the NCLA layer: standard attention, quadratic in L."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)

    def forward(self, features: Tensor) -> Tensor:
        u = to_tokens(features)
        return to_map(self.attention(u, u, u, need_weights=False)[0], features.shape[2])


class Block(nn.Module):
    """The SSM-LA block: a mixer and a feed-forward network, each after a local 3 x 3."""

    def __init__(self, width: int, mixer: nn.Module, expansion: int, dense: bool) -> None:
        super().__init__()
        first, second = (
            nn.Sequential(convolution(width, width, 3), nn.ReLU(inplace=True))
            if dense
            else depthwise(width)
            for _ in range(2)
        )
        feed_forward = nn.Sequential(
            nn.BatchNorm2d(width),
            nn.Conv2d(width, expansion * width, 1),
            nn.GELU(),
            nn.Conv2d(expansion * width, width, 1),
        )
        mix = nn.Sequential(nn.BatchNorm2d(width), mixer)
        self.residuals = nn.ModuleList([first, mix, second, feed_forward])

    def forward(self, features: Tensor) -> Tensor:
        for residual in self.residuals:
            features = features + residual(features)
        return features


def downsample(width: int, expansion: int, dense: bool) -> nn.Module:
    """Between stages: half the resolution and twice the width."""
    if dense:
        return nn.Sequential(convolution(width, 2 * width, 3, stride=2), nn.ReLU(inplace=True))
    wide = 2 * expansion * width
    return nn.Sequential(
        nn.Conv2d(width, wide, 1),
        nn.ReLU(inplace=True),
        nn.Conv2d(wide, wide, 3, stride=2, padding=1, groups=wide),
        nn.ReLU(inplace=True),
        convolution(wide, 2 * width, 1),
    )


class ShuffledTransposed(nn.ConvTranspose2d):
    """A transposed convolution that doubles the resolution, then a shuffle of two groups.

    Shuffling the filters gives the same as shuffling their output, and moves far less memory.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 2, stride=2)

    def forward(self, features: Tensor) -> Tensor:  # type: ignore[override]
        assert self.bias is not None
        order = torch.arange(self.out_channels, device=features.device).view(2, -1).T.flatten()
        return functional.conv_transpose2d(
            features, self.weight[:, order], self.bias[order], self.stride
        )


class Refinement(nn.Module):
    """Equation 8: one doubling of the resolution. A skip joins after the channel shuffle."""

    def __init__(self, inputs: int, outputs: int, skip_width: int) -> None:
        super().__init__()
        self.transposed = ShuffledTransposed(inputs, outputs)
        self.refine = nn.Sequential(
            nn.Conv2d(outputs + skip_width, outputs, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.BatchNorm2d(outputs),
        )

    def forward(self, features: Tensor, skip: Tensor | None) -> Tensor:
        features = self.transposed(features)
        refined: Tensor = self.refine(features if skip is None else torch.cat([features, skip], 1))
        return refined


class Decoder(nn.Module):
    """The STE block and its refinements (section 3.4).

    Three refinements reach full resolution, as in the paper. With fewer, the head predicts a
    whole group of pixels from each position, which is far cheaper on a CPU.
    """

    def __init__(self, width: int, aligned: int, widths: Sequence[int], skips: bool) -> None:
        super().__init__()
        self.skips = skips
        self.align = nn.ModuleList(nn.Conv2d(width << i, aligned, 3, padding=1) for i in range(4))
        skip_widths = [width, width // 2, 0] if skips else [0, 0, 0]
        self.refinements = nn.ModuleList(
            map(Refinement, [4 * aligned, *widths], widths, skip_widths)
        )
        remaining = 8 >> len(widths)
        logits = nn.Conv2d(widths[-1], remaining**2, 1)
        logits.bias = nn.Parameter(torch.full((remaining**2,), WAVE_PRIOR).logit())
        self.head = nn.Sequential(logits, nn.PixelShuffle(remaining))

    def forward(self, detail: Tensor, stages: Sequence[Tensor]) -> Tensor:
        p4, p3, p2, p1 = (align(stage) for align, stage in zip(self.align, stages, strict=True))
        p1, p2 = (functional.interpolate(p, p3.shape[2:], mode="bilinear") for p in (p1, p2))
        features = torch.cat([p1, p2, p3, functional.avg_pool2d(p4, 2)], 1)  # equation 7: stride 8
        skips = [stages[0], detail, None] if self.skips else [None] * 3
        for refinement, skip in zip(self.refinements, skips, strict=False):
            features = refinement(features, skip)
        logits: Tensor = self.head(features)
        return logits


class SMLA(nn.Module):
    """Images (batch, 1, height, width) to the logits of "wave", in the same shape."""

    def __init__(
        self,
        *,
        width: int,
        depths: Sequence[int],
        heads: int,
        state: int,
        expansion: int,
        aligned_width: int,
        decoder_widths: Sequence[int],
        dense: bool,
        skips: bool,
        fas: bool,
        ssm_la: bool,
    ) -> None:
        """`width` and `heads` are the first stage's, and double at each of the next three."""
        super().__init__()

        def stage(i: int) -> nn.Module:
            layers = [downsample(width << (i - 1), expansion, dense)] if i else []
            for _ in range(depths[i]):
                shape = width << i, heads << i
                mixer = StateSpaceMixer(*shape, state) if ssm_la else SoftmaxMixer(*shape)
                layers.append(Block(width << i, mixer, expansion, dense))
            return nn.Sequential(*layers)

        self.serialize = FeatureAwareSerialization(width, expansion) if fas else PixelPatches(width)
        self.stages = nn.ModuleList(map(stage, range(4)))
        self.decoder = Decoder(width, aligned_width, decoder_widths, skips)

    def forward(self, image: Tensor) -> Tensor:
        detail, features = self.serialize(image)
        stages = []  # at strides 4, 8, 16 and 32
        for stage in self.stages:
            features = stage(features)
            stages.append(features)
        logits: Tensor = self.decoder(detail, stages)
        return logits
