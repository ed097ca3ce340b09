"""How the models of format 1 are run. They learnt neither broad bands nor seams, so a second
pass through larger pixels finds the former, and a rule removes the latter."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from skimage.measure import block_reduce

from wavelens.common.arrays import Flags, Floats
from wavelens.internal_waves.decision import regions_holding
from wavelens.internal_waves.tiles import Tiling
from wavelens.sar.contrast import enlarge, standardise

TILING = Tiling(side_px=256, step_px=128, both_ways_up=True)
THRESHOLD, SURE = 0.4, 0.9
SHORTEST_PX = 150  # a shorter crest can be straight by chance
PIECES = 8
STRAIGHT = 1 / 350  # of its length: how far a seam's centre line strays from a straight one

# Of the coarse pass, in its own pixels.
BROAD_PX = 3
PACKET_REACH_PX = 25
LEAST_BANDS = 3
OUTLINED = 0.6  # a band that the fine pass follows for this share is better outlined there


def wave_mask(probability: Floats) -> Flags:
    regions, _ = ndimage.label(probability > THRESHOLD, np.ones((3, 3)))
    return regions_holding(regions, probability > SURE)


def two_passes(one_pass: Callable[[Floats], Floats], factor: int, contrast: Floats) -> Floats:
    probability = _without_seams(one_pass(contrast), 1)
    if factor > 1:
        coarse = _without_seams(one_pass(_coarsen(contrast, factor)), factor)
        broad = _broad_bands(coarse, block_reduce(probability, factor, np.max))
        np.maximum(probability, enlarge(broad, factor, contrast.shape), out=probability)
    return probability


def _coarsen(contrast: Floats, factor: int) -> Floats:
    """The same scene through larger pixels, in which broad bands look like thin crests."""
    valid = np.isfinite(contrast)
    total, count = (block_reduce(x, factor) for x in (np.sinh(np.nan_to_num(contrast)), valid))
    level = np.where(count > 0, total / np.maximum(count, 1), np.nan).astype(np.float32)
    return standardise(_destripe(_destripe(level, 0), 1)) if valid.any() else level


def _destripe(level: Floats, axis: int) -> Floats:
    """Remove what runs the whole length of rows or columns: the seams between subswaths."""
    stripes = np.nanmedian(np.where(np.isnan(level).all(axis, keepdims=True), 0, level), axis)
    destriped: Floats = level - np.expand_dims(stripes, axis)
    return destriped


def _without_seams(probability: Floats, factor: int) -> Floats:
    """A tile is too small for the network to see how straight a line is."""
    seams = _straight_lines(probability > THRESHOLD, SHORTEST_PX / factor)
    if seams.any():
        probability[ndimage.maximum_filter(seams, 5)] = 0
    return probability


def _broad_bands(coarse: Floats, fine: Floats) -> Floats:
    """The coarse pass's probability, around just the packets of bands that the fine pass missed.

    One mistake here covers many pixels, so a lone band does not count.
    """
    coarse = ndimage.grey_opening(coarse, BROAD_PX)
    bands, count = ndimage.label(wave_mask(coarse))
    numbers = np.arange(1, count + 1)
    beside_fine = ndimage.maximum_filter(fine > THRESHOLD, BROAD_PX)
    missed = numbers[ndimage.mean(beside_fine, bands, numbers) < OUTLINED]
    if len(missed) < LEAST_BANDS:
        return np.zeros_like(coarse)
    packets, _ = ndimage.label(ndimage.maximum_filter(np.isin(bands, missed), PACKET_REACH_PX))
    packet = ndimage.maximum(packets, bands, missed)
    kept = np.isin(bands, missed[np.bincount(packet)[packet] >= LEAST_BANDS])
    broad: Floats = coarse * ndimage.maximum_filter(kept, 3)
    return broad


def _straight_lines(mask: Flags, shortest_px: float) -> Flags:
    """The regions of the mask that are long, and as straight as if drawn with a ruler."""
    regions, _ = ndimage.label(mask, np.ones((3, 3)))
    straight = np.zeros_like(mask)
    for number, window in enumerate(ndimage.find_objects(regions), start=1):
        if np.hypot(*regions[window].shape) >= shortest_px:
            region = regions[window] == number
            if _is_straight(np.argwhere(region).astype(float), shortest_px):
                straight[window] |= region
    return straight


def _is_straight(pixels: Floats, shortest_px: float) -> bool:
    pixels -= pixels.mean(axis=0)
    across, along = (pixels @ np.linalg.eigh(pixels.T @ pixels)[1]).T
    length = np.ptp(along)
    if length < shortest_px or across.std() > length / 40:
        return False
    piece = np.minimum((along - along.min()) / length * PIECES, PIECES - 1).astype(int)
    centres = ndimage.mean(across, piece, np.arange(PIECES))
    return bool(np.sqrt(np.mean(centres**2)) < STRAIGHT * length)
