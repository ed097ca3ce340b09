"""Random training crops, with augmentation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from wavelens.arrays import Array, Floats
from wavelens.internal_waves.network import SEA, WAVE
from wavelens.internal_waves.patches import Patch
from wavelens.internal_waves.settings import Settings
from wavelens.sar.contrast import clutter
from wavelens.sar.simulator.canvas import Canvas
from wavelens.sar.simulator.look_alikes import MARKS, TEXTURES

COARSE_SHARE = 0.15  # of crops
LOOK_ALIKE_SCENES = 300  # as many look-alikes are drawn as this many scenes would hold
STRETCH_SHARE = 0.35
MOST_STRETCH = 1.4
HARD_POOL = 300  # crops that wait to be repeated


class CropSampler:
    def __init__(self, patches: list[Patch], settings: Settings) -> None:
        self.settings, self.rng = settings, np.random.default_rng(settings.seed)
        self.fine = [patch for patch in patches if not patch.coarse]
        self.coarse = [patch for patch in patches if patch.coarse]
        self.with_waves = [patch for patch in self.fine if len(patch.crest_pixels)]
        self.hard: list[Sequence[Array]] = []
        canvas = Canvas(settings.crop_px + 64, self.rng)
        shares = MARKS | TEXTURES if settings.look_alike_share else {}
        self.look_alikes = [
            draw(canvas)
            for draw, share in shares.items()
            for _ in range(int(share * LOOK_ALIKE_SCENES))
        ]

    def batch(self, size: int) -> tuple[Tensor, Tensor]:
        """Contrast and labels, each (size, 1, crop, crop)."""
        contrast, label = map(np.stack, zip(*(self._draw() for _ in range(size)), strict=True))
        return torch.from_numpy(contrast)[:, None], torch.from_numpy(label)[:, None]

    def repeat_later(self, contrast: Tensor, label: Tensor) -> None:
        """Have these crops drawn once more. Most sea is easy, and teaches little."""
        self.hard += zip(contrast[:, 0].cpu().numpy(), label[:, 0].cpu().numpy(), strict=True)

    def _draw(self) -> Sequence[Array]:
        if len(self.hard) > HARD_POOL:
            return self._crop(self.hard.pop(self.rng.integers(len(self.hard))))
        kind = self.rng.random()
        if kind < self.settings.wave_crop_share and self.with_waves:
            patch = self._pick(self.with_waves)
            contrast, label = self._crop(
                [patch.contrast, patch.label], self._pick(patch.crest_pixels)
            )
        else:
            patch = self._pick(
                self.coarse if kind > 1 - COARSE_SHARE and self.coarse else self.fine
            )
            contrast, label = self._crop([patch.contrast, patch.label])
        contrast = contrast.astype(np.float32)
        if self.rng.random() < STRETCH_SHARE:
            contrast, label = _stretch(contrast, label, self.rng.uniform(1, MOST_STRETCH, 2))
        if self.rng.random() < self.settings.look_alike_share:
            # Gently over waves, which must stay visible if their label is to stay true.
            strength = self.rng.uniform(0.15, 0.4) * (1 if (label >= WAVE).any() else 3)
            contrast = _overlay(contrast, strength * self._crop([self._pick(self.look_alikes)])[0])
        return contrast * self.rng.uniform(0.85, 1.2), label

    def _pick(self, items: Any) -> Any:
        return items[self.rng.integers(len(items))]

    def _crop(
        self, layers: Sequence[Array], holding: NDArray[np.int16] | None = None
    ) -> list[Array]:
        """The same random crop of each layer, in any of its eight orientations."""
        side = self.settings.crop_px
        last = np.subtract(layers[0].shape, side)
        if holding is None:
            top, left = self.rng.integers(last + 1)
        else:
            top, left = np.clip(holding - self.rng.integers(side, size=2), 0, last)
        turns, flip = int(self.rng.integers(4)), self._pick((1, -1))
        return [np.rot90(x[top : top + side, left : left + side], turns)[::flip] for x in layers]


def _stretch(
    contrast: Floats, label: NDArray[np.int8], factors: Floats
) -> tuple[Floats, NDArray[np.int8]]:
    """Magnify unevenly, which gives crests new widths and angles, and speckle a new grain."""
    side = len(label)
    box = (0, 0, side / factors[0], side / factors[1])

    def resize(layer: Array, method: Image.Resampling) -> Floats:
        return np.asarray(
            Image.fromarray(layer.astype(np.float32)).resize((side, side), method, box)
        )

    waves = resize(label >= WAVE, Image.Resampling.BILINEAR) > 0.5  # smoother than the nearest
    nearest = resize(label, Image.Resampling.NEAREST).astype(np.int8)
    label = np.where(waves, np.maximum(nearest, WAVE), np.minimum(nearest, SEA))
    return resize(contrast, Image.Resampling.BICUBIC), label


def _overlay(contrast: Floats, look_alike: Floats) -> Floats:
    """Before its arcsinh, contrast is a logarithm: a look-alike adds to it, and to the clutter."""
    before = np.sinh(contrast)
    after = before + (look_alike - look_alike.mean()).astype(np.float32) * (contrast != 0)
    overlaid: Floats = np.arcsinh(
        after * ((clutter(before).mean() + 1e-6) / (clutter(after).mean() + 1e-6))
    )
    return overlaid
