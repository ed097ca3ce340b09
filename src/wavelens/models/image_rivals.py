"""SPT's rivals that take images, from Table I of its paper: (B, time, y, x) to (B, 1).

`shrink` divides their widths and the sides of their inputs, so that they can be tried on a CPU.
"""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

PATCH_PX = 16
HEAD_WIDTH = 64


class VisionTransformer(nn.Module):
    """ViT-B/16 (Dosovitskiy et al. 2021), with one output."""

    def __init__(self, channels: int, side_px: int, blocks: int, shrink: int) -> None:
        super().__init__()
        heads, self.patches = max(12 // shrink, 1), max(side_px // PATCH_PX // shrink, 2)
        width = HEAD_WIDTH * heads
        self.embed = nn.Conv2d(channels, width, PATCH_PX, PATCH_PX)
        self.class_token = nn.Parameter(torch.zeros(1, 1, width))
        self.positions = nn.Parameter(0.02 * torch.randn(1, 1 + self.patches**2, width))
        self.blocks = nn.Sequential(*(transformer_block(width, heads) for _ in range(blocks)))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, 1)

    def forward(self, images: Tensor) -> Tensor:
        side = (self.patches * PATCH_PX,) * 2
        resized = functional.interpolate(images, side, mode="bilinear", antialias=True)
        tokens = self.embed(resized).flatten(2).mT
        tokens = torch.cat([self.class_token.expand(len(images), -1, -1), tokens], dim=1)
        estimate: Tensor = self.head(self.norm(self.blocks(tokens + self.positions)[:, 0]))
        return estimate

    def start_from(self, hub: dict[str, Tensor]) -> None:
        """Take the weights of a ViT-B/16 for any size of image, as the model hub names them."""
        first, grid = hub["vit.embeddings.position_embeddings"].tensor_split([1], dim=1)
        square = grid.mT.unflatten(2, (math.isqrt(grid.shape[1]), -1))
        grid = functional.interpolate(square, (self.patches,) * 2, mode="bicubic").flatten(2).mT
        own = {
            "class_token": hub["vit.embeddings.cls_token"],
            "positions": torch.cat([first, grid], dim=1),
        }
        parts = {
            "self_attn.out_proj": "attention.output.dense",
            "norm1": "layernorm_before",
            "norm2": "layernorm_after",
            "linear1": "intermediate.dense",
            "linear2": "output.dense",
        }
        for kind in ("weight", "bias"):
            own[f"embed.{kind}"] = hub[f"vit.embeddings.patch_embeddings.projection.{kind}"]
            own[f"norm.{kind}"] = hub[f"vit.layernorm.{kind}"]
            for number in range(len(self.blocks)):
                ours, theirs = f"blocks.{number}", f"vit.encoder.layer.{number}"
                own |= {f"{ours}.{a}.{kind}": hub[f"{theirs}.{b}.{kind}"] for a, b in parts.items()}
                own[f"{ours}.self_attn.in_proj_{kind}"] = torch.cat(
                    [
                        hub[f"{theirs}.attention.attention.{name}.{kind}"]
                        for name in ("query", "key", "value")
                    ]
                )
        self.load_state_dict(self.state_dict() | own)


def transformer_block(width: int, heads: int) -> nn.Module:
    return nn.TransformerEncoderLayer(
        width, heads, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True
    )


class SwhFormerOnImage(VisionTransformer):
    """SWHFormer I: one image of the sequence, which in training is any of them."""

    def __init__(self, shrink: int) -> None:
        super().__init__(3, 384, 12, shrink)

    def forward(self, images: Tensor) -> Tensor:
        count = images.shape[1]
        frame = torch.randint(count, (1,), device=images.device)
        chosen = images.index_select(1, frame) if self.training else images[:, count // 2, None]
        return super().forward(chosen.expand(-1, 3, -1, -1))


class SwhFormerOnSpectrum(VisionTransformer):
    """SWHFormer II: the whole spectrum, with its frequencies as channels."""

    def __init__(self, shrink: int) -> None:
        super().__init__(max(64 // shrink, 4), 128, 5, shrink)

    def forward(self, images: Tensor) -> Tensor:
        axes = (1, 2, 3)
        amplitude = torch.fft.fftshift(torch.fft.fftn(images, dim=axes, norm="ortho").abs(), axes)
        size = self.embed.in_channels, None, None
        return super().forward(functional.adaptive_avg_pool3d(amplitude.log1p(), size))


class Vgg3d(nn.Module):
    """3D-VGG: three pairs of 3 x 3 x 3 convolutions over the sequence."""

    def __init__(self, shrink: int) -> None:
        super().__init__()
        widths = [1, *(max(width // shrink, 4) for width in (32, 32, 64, 64, 64, 64))]
        layers: list[nn.Module] = [nn.AvgPool3d((1, min(shrink, 2), min(shrink, 2)))]
        for number, (inputs, outputs) in enumerate(pairwise(widths)):
            layers += nn.Conv3d(inputs, outputs, 3, padding=1), nn.BatchNorm3d(outputs), nn.ReLU()
            layers += [nn.MaxPool3d(2)] * (number % 2)
        self.convolve = nn.Sequential(*layers)
        self.head = nn.Sequential(nn.Linear(widths[-1], 128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, images: Tensor) -> Tensor:
        estimate: Tensor = self.head(self.convolve(images[:, None]).mean(dim=(2, 3, 4)))
        return estimate
