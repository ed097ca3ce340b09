"""Labelled scenes, cut into patches that fit in memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.measure import block_reduce
from skimage.morphology import skeletonize

from wavelens.arrays import Flags, Floats
from wavelens.internal_waves.dataset import Example
from wavelens.internal_waves.network import CREST, IGNORED, SEA, WAVE
from wavelens.internal_waves.settings import Settings
from wavelens.sar.contrast import coarsen

PATCH_PX = 512
MAX_PATCHES = 2048  # 1.7 GB
WIDEST_PX = 13  # broader bands are left to the coarse pass, where there is one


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
