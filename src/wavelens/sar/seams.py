"""Lines that are too straight for a wave: the seams between subswaths, and wakes."""

import numpy as np
from scipy import ndimage

from wavelens.arrays import Flags, Floats

SHORTEST_PX = 150  # a shorter crest can be straight by chance
PIECES = 8
STRAIGHT = 1 / 350  # of its length: how far a seam's centre line strays from a straight one


def straight_lines(mask: Flags, shortest_px: float) -> Flags:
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
