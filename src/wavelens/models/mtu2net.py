"""MTU2-Net (Barintag et al., Remote Sensing 15(23), 5441): U2-Net with a transformer in its middle.

The sizes are U2-Net's (Qin et al. 2020), and `shrink` divides its widths.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.models.image_rivals import transformer_block
from wavelens.models.smla import depthwise, to_map, to_tokens

# Each stage's levels, inner width and output width. At 0 levels it dilates and does not pool.
ENCODER = (7, 32, 64), (6, 32, 128), (5, 64, 256), (4, 128, 512), (0, 256, 512), (0, 256, 512)
DECODER = (0, 256, 512), (4, 128, 256), (5, 64, 128), (6, 32, 64), (7, 16, 64)
TRANSFORMER_BLOCKS = 2


def _convolution(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _halved(features: Tensor) -> Tensor:
    return functional.max_pool2d(features, 2, ceil_mode=True)


def _resized(features: Tensor, like: Tensor) -> Tensor:
    resized: Tensor = functional.interpolate(features, like.shape[2:], mode="bilinear")
    return resized


class ResidualU(nn.Module):
    """The RSU block: a small U-Net, added to its own input."""

    def __init__(self, inputs: int, levels: int, inner: int, outputs: int) -> None:
        super().__init__()
        self.pools = levels > 0
        *dilations, deepest = [1] * (levels - 1) + [2] if self.pools else [1, 2, 4, 8]
        widths = [outputs] + [inner] * (len(dilations) - 1)
        self.enter = _convolution(inputs, outputs)
        self.down = nn.ModuleList(map(_convolution, widths, [inner] * len(widths), dilations))
        self.bottom = _convolution(inner, inner, deepest)
        self.up = nn.ModuleList(map(_convolution, [2 * inner] * len(widths), widths, dilations))

    def forward(self, features: Tensor) -> Tensor:
        entered, skips = self.enter(features), list[Tensor]()
        for layer in self.down:
            below = entered if not skips else _halved(skips[-1]) if self.pools else skips[-1]
            skips.append(layer(below))
        features = self.bottom(skips[-1])
        for layer, skip in reversed(list(zip(self.up, skips, strict=True))):
            features = layer(torch.cat([_resized(features, skip), skip], dim=1))
        joined: Tensor = entered + features
        return joined


class MTU2Net(nn.Module):
    """Images (batch, 1, height, width) to the logits of "wave", in the same shape."""

    def __init__(self, shrink: int) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        widths = [1]
        for levels, *full in ENCODER:
            inner, outputs = (max(width // shrink, 4) for width in full)
            self.encoder.append(ResidualU(widths[-1], levels, inner, outputs))
            widths.append(outputs)
        middle = widths.pop()
        self.positions = depthwise(middle)  # which serves a tile of any size
        heads = max(middle // 64, 1) if middle % 64 == 0 else 1
        self.transformer = nn.Sequential(
            *(transformer_block(middle, heads) for _ in range(TRANSFORMER_BLOCKS))
        )
        sides = [middle]
        for levels, *full in DECODER:
            inner, outputs = (max(width // shrink, 4) for width in full)
            self.decoder.append(ResidualU(sides[-1] + widths.pop(), levels, inner, outputs))
            sides.append(outputs)
        self.sides = nn.ModuleList(nn.Conv2d(width, 1, 3, padding=1) for width in sides)
        self.fuse = nn.Conv2d(len(sides), 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for stage in self.encoder:
            skips.append(stage(_halved(skips[-1]) if skips else image))
        deepest = skips.pop()
        tokens = to_tokens(deepest + self.positions(deepest))
        levels = [to_map(self.transformer(tokens), deepest.shape[2])]
        for stage, skip in zip(self.decoder, reversed(skips), strict=True):
            levels.append(stage(torch.cat([_resized(levels[-1], skip), skip], dim=1)))
        sides = [_resized(side(each), image) for side, each in zip(self.sides, levels, strict=True)]
        logits: Tensor = self.fuse(torch.cat(sides, dim=1))
        return logits
