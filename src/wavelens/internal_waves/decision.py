"""From the probability of a wave at each pixel to a mask, and to a verdict on the scene."""

import numpy as np
from scipy import ndimage, special

from wavelens.common.arrays import Array, Flags, Floats

THRESHOLD = 0.5
SURE, LIKELY = 0.98, 0.7
SURE_WHEN_NEW = 0.9  # a network that starts from scratch is seldom as sure as the built-in one
FEWEST_PIXELS = 20  # that a region must hold at either of those
NEIGHBOURHOOD_PX = 96
LIKELIEST_PIXELS = 64  # their mean logit is trained to be that of there being any wave


def wave_mask(probability: Floats, sure_level: float = SURE) -> Flags:
    """The regions that the network is sure of, and the likely ones near those.

    Waves come in packets, so a sure crest speaks for its fainter neighbours.
    """
    regions, _ = ndimage.label(probability > THRESHOLD, np.ones((3, 3)))
    sure = regions_holding(regions, probability > sure_level)
    near = ndimage.maximum_filter(sure, 2 * NEIGHBOURHOOD_PX + 1)
    return sure | regions_holding(regions, near & (probability > LIKELY))


def regions_holding(regions: Array, pixels: Flags) -> Flags:
    """The numbered regions in which enough of these pixels lie."""
    counts = np.bincount(regions[pixels], minlength=regions.max() + 1)
    kept: Flags = (counts >= FEWEST_PIXELS)[regions]
    return kept


def presence(probability: Floats) -> float:
    """The probability that the scene holds any wave at all."""
    likeliest = np.partition(probability.ravel(), -LIKELIEST_PIXELS)[-LIKELIEST_PIXELS:]
    return float(special.expit(special.logit(likeliest.clip(1e-7, 1 - 1e-7)).mean()))
