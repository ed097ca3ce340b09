"""From the probability of a wave at each pixel to a mask, and to a verdict on the scene."""

import numpy as np
from scipy import ndimage, special

from wavelens.common.arrays import Flags, Floats

THRESHOLD = 0.4  # IoU gains from any pixel likelier than IoU / (1 + IoU)
SURE = 0.9  # a marked region is kept only if it holds SURE_PIXELS at least this probable
SURE_PIXELS = 20
LIKELIEST_PIXELS = 64  # their mean logit is trained to be that of there being any wave


def wave_mask(probability: Floats) -> Flags:
    """Threshold, and drop the specks that the network is nowhere sure of."""
    regions, count = ndimage.label(probability > THRESHOLD, np.ones((3, 3)))
    is_kept = np.bincount(regions[probability > SURE], minlength=count + 1) >= SURE_PIXELS
    mask: Flags = is_kept[regions]
    return mask


def presence(probability: Floats) -> float:
    """The probability that the scene holds any wave at all."""
    likeliest = np.partition(probability.ravel(), -LIKELIEST_PIXELS)[-LIKELIEST_PIXELS:]
    return float(special.expit(special.logit(likeliest.clip(1e-7, 1 - 1e-7)).mean()))
