"""Random training crops, with augmentation."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage.measure import block_reduce
from skimage.morphology import skeletonize
from torch import Tensor

from wavelens.internal_waves.dataset import Example
from wavelens.internal_waves.network import CREST, IGNORED, SEA, WAVE
from wavelens.internal_waves.settings import Settings
from wavelens.sar.arrays import Flags, Floats
from wavelens.sar.contrast import clutter, coarsen
from wavelens.sar.simulate.canvas import Canvas
from wavelens.sar.simulate.look_alikes import MARKS, TEXTURES

PATCH_PX = 512
MAX_PATCHES = 2048  # 1.7 GB
WIDEST_PX = 13  # broader bands are left to the coarse pass, where there is one
COARSE_SHARE = 0.15  # of crops
LOOK_ALIKE_SCENES = 300  # as many look-alikes are drawn as this many scenes would hold
STRETCH_SHARE = 0.35
MOST_STRETCH = 1.4
HARD_POOL = 300  # crops that wait to be repeated


@dataclass(frozen=True)
class Patch:
    contrast: NDArray[np.float16]
    label: NDArray[np.int8]
    crest_pixels: NDArray[np.int16]  # (n, 2)
    coarse: bool


def cut_patches(examples: Iterable[Example], count: int, settings: Settings) -> list[Patch]:
    """Cut `count` scenes into patches at both pixel sizes, keeping no more than fit in memory."""
    allowance = max(MAX_PATCHES // max(count, 1), 1)
    factor = settings.coarse_factor
    patches = []
    for example in examples:
        for window in _windows(example.contrast, example.waves, allowance):
            patches.append(_patch(example.contrast[window], example.waves[window], False, settings))
        if factor > 1:
            contrast = coarsen(example.contrast, factor)
            waves = block_reduce(example.waves, factor) > factor**2 / 2
            for window in _windows(contrast, waves, math.ceil(allowance / factor**2)):
                patches.append(_patch(contrast[window], waves[window], True, settings))
    return patches


def _windows(contrast: Floats, waves: Flags, most: int) -> Iterator[tuple[slice, ...]]:
    def spans(length: int) -> list[slice]:
        starts = np.linspace(0, max(length - PATCH_PX, 0), math.ceil(length / PATCH_PX), dtype=int)
        return [slice(start, start + PATCH_PX) for start in starts]

    windows = [w for w in product(*map(spans, waves.shape)) if np.isfinite(contrast[w]).any()]
    # Waves are rare, so a scene that must be thinned loses mostly empty sea.
    weights = np.array([10.0 if waves[w].any() else 1.0 for w in windows])
    size, shares = min(most, len(windows)), weights / weights.sum()
    for kept in np.random.default_rng(0).choice(len(windows), size, replace=False, p=shares):
        yield windows[kept]


def _patch(contrast: Floats, waves: Flags, coarse: bool, settings: Settings) -> Patch:
    padding = [(0, max(settings.crop_px - length, 0)) for length in waves.shape]
    contrast, waves = np.pad(contrast, padding, constant_values=np.nan), np.pad(waves, padding)
    ignored = np.isnan(contrast)
    if settings.coarse_factor > 1 and not coarse:
        cores = ndimage.minimum_filter(waves, WIDEST_PX - 2)  # a square spans more on a slant
        ignored |= waves & ndimage.maximum_filter(cores, WIDEST_PX + 4)
    label = np.select([ignored, skeletonize(waves & ~ignored), waves], [IGNORED, CREST, WAVE], SEA)
    crest_pixels = np.argwhere(label == CREST).astype(np.int16)
    return Patch(
        np.nan_to_num(contrast).astype(np.float16), label.astype(np.int8), crest_pixels, coarse
    )


class CropSampler:
    def __init__(self, patches: list[Patch], settings: Settings) -> None:
        self.settings, self.rng = settings, np.random.default_rng(settings.seed)
        self.fine = [patch for patch in patches if not patch.coarse]
        self.coarse = [patch for patch in patches if patch.coarse]
        self.with_waves = [patch for patch in self.fine if len(patch.crest_pixels)]
        self.hard: list[Sequence[NDArray[Any]]] = []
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

    def _draw(self) -> Sequence[NDArray[Any]]:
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
        self, layers: Sequence[NDArray[Any]], holding: NDArray[np.int16] | None = None
    ) -> list[NDArray[Any]]:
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

    def resize(layer: NDArray[Any], method: Image.Resampling) -> Floats:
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
