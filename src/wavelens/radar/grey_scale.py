"""What a receiver did to the echo, and how to undo as much of it as the images allow."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from wavelens.common.arrays import Array

TAIL_SHARE = 0.02  # at either end; it counts as one level, so clipping it changes nothing
LEVELS = 2**14
RANKED_SAMPLES = 2**16


@dataclass(frozen=True)
class GreyScale:
    """A sequence's grey levels, in the file's own units."""

    p05: float
    p25: float
    p75: float
    mean: float
    spread: float

    @classmethod
    def of(cls, sample: Array) -> Self:
        ranked = np.sort(sample.astype(np.float32), axis=None)
        p05, p25, p75 = (float(ranked[len(ranked) * percent // 100]) for percent in (5, 25, 75))
        return cls(p05, p25, p75, float(ranked.mean()), float(ranked.std()))


@dataclass(frozen=True)
class Equalised:
    """Images by the ranks of their grey levels, which no offset, stretch or receiver law changes.

    A receiver's floor shows as the share of the samples that lie at the lowest level, whatever
    count that is. Both shares are at least TAIL_SHARE.
    """

    scores: Array  # (time, y, x) the normal score of each sample's rank
    live: Array  # (y, x) the cells that ever change
    floor_share: float
    ceiling_share: float


def equalise(frames: Array) -> Equalised:
    """Replace each grey level of (time, y, x) frames by the normal score of its rank."""
    live = frames.min(axis=0) < frames.max(axis=0)
    seen = frames[:, live] if live.any() and not live.all() else frames
    sample = seen.ravel()[:: seen.size // RANKED_SAMPLES | 1]
    tail = int(TAIL_SHARE * len(sample))
    lowest, highest = np.sort(sample.astype(np.float32))[[tail, -1 - tail]]

    def levels(values: Array) -> Array:
        if values.dtype == np.uint8:
            return values.clip(int(lowest), int(highest))
        scaled = np.subtract(values, lowest, dtype=np.float32)
        scaled *= np.float32((LEVELS - 1) / (highest - lowest or 1))
        whole: Array = scaled.clip(0, LEVELS - 1, out=scaled).astype(np.uint16)
        return whole

    shares = np.bincount(levels(sample)) / len(sample)
    middle_ranks = (shares.cumsum() - shares / 2).clip(TAIL_SHARE / 2, 1 - TAIL_SHARE / 2)
    scores = ndtri(middle_ranks).astype(np.float32).take(levels(frames), mode="clip")
    at_ends = [np.mean(sample == end) for end in (sample.min(), sample.max())]
    floor_share, ceiling_share = (max(float(share), TAIL_SHARE) for share in at_ends)
    return Equalised(scores, live, floor_share, ceiling_share)
