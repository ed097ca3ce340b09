"""A project's scenes, cut into patches that fit in memory, and random crops of those."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from wavelens.common.arrays import Flags
from wavelens.internal_waves.crops import CREST, Crop, simulated_crop, with_packets
from wavelens.internal_waves.dataset import Example
from wavelens.internal_waves.settings import Settings

PATCH_PX = 512
MAX_PATCHES = 2048  # 1.7 GB
# Of the crops of scenes without waves, the share that gets simulated ones.
DRAWN_ON_SHARE = 0.4


@dataclass(frozen=True)
class Patch:
    whole: Crop
    crest_pixels: NDArray[np.int16]  # (n, 2)
    acquisition: str
    wave_free: bool  # its whole scene is

    def crop(self, rng: np.random.Generator, side: int, on_a_crest: bool = False) -> Crop:
        last = np.subtract(self.whole.label.shape, side)
        top, left = rng.integers(last + 1)
        if on_a_crest:
            top, left = np.clip(rng.choice(self.crest_pixels) - rng.integers(side, size=2), 0, last)
        window = np.s_[top : top + side, left : left + side]
        return Crop(self.whole.contrast[window], self.whole.label[window])


def cut_patches(examples: Iterable[Example], count: int, side: int) -> list[Patch]:
    """Cut `count` scenes into as many patches as fit in memory, none under `side` pixels."""
    allowance = max(MAX_PATCHES // max(count, 1), 1)
    patches = []
    for example in examples:
        for window in _windows(example.judged, example.waves, allowance):
            padding = [(0, max(side - length, 0)) for length in example.waves[window].shape]
            whole = Crop.of(
                np.pad(example.contrast[window], padding, constant_values=np.nan),
                *(np.pad(layer[window], padding) for layer in (example.waves, example.unlabelled)),
            )
            crests = np.argwhere(whole.label == CREST).astype(np.int16)
            patches.append(Patch(whole, crests, example.acquisition, not example.waves.any()))
    return patches


def epoch_of_crops(
    patches: list[Patch], settings: Settings, count: int, epoch: int
) -> Iterator[Crop]:
    """The project's own seas, with simulated waves on some that have none, and simulated seas."""
    rng, side = np.random.default_rng([settings.seed, epoch]), settings.crop_px
    with_waves = [patch for patch in patches if len(patch.crest_pixels)]
    for _ in range(count):
        if rng.random() < settings.simulated_share:
            yield simulated_crop(rng, side)
        elif with_waves and rng.random() < settings.wave_crop_share:
            yield with_waves[rng.integers(len(with_waves))].crop(rng, side, on_a_crest=True)
        else:
            patch = patches[rng.integers(len(patches))]
            drawn_on = (
                patch.wave_free and settings.simulated_share and rng.random() < DRAWN_ON_SHARE
            )
            yield with_packets(rng, patch.crop(rng, side)) if drawn_on else patch.crop(rng, side)


def _windows(judged: Flags, waves: Flags, most: int) -> Iterator[tuple[slice, ...]]:
    def spans(length: int) -> list[slice]:
        starts = np.linspace(0, max(length - PATCH_PX, 0), math.ceil(length / PATCH_PX), dtype=int)
        return [slice(start, start + PATCH_PX) for start in starts]

    windows = [w for w in product(*map(spans, waves.shape)) if judged[w].any()]
    if not windows:
        return
    # Waves are rare, so a scene that must be thinned loses mostly empty sea.
    weights = np.array([10.0 if waves[w].any() else 1.0 for w in windows])
    size, shares = min(most, len(windows)), weights / weights.sum()
    for kept in np.random.default_rng(0).choice(len(windows), size, replace=False, p=shares):
        yield windows[kept]
