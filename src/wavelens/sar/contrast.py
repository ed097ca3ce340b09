"""Any scaling of backscatter to one: local contrast, in units of the local clutter.

Amplitude, power and decibels differ by a factor once logarithms are taken, and dividing by the
clutter removes it. It also removes calibration and the fall in brightness across a swath.
"""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.measure import block_reduce

from wavelens.common.arrays import Flags, Floats

SCALING = "local-contrast-1"  # stored with a model: rename it when this file's result changes
CLUTTER_UNITS = 5.0  # to one of contrast
BLOCK_PX = 8
BACKGROUND_SIGMA_PX = 32
CLUTTER_SIGMA_PX = 32
CLUTTER_WINDOWS_PX = (3, 11)  # clutter is what passes between these: features as wide as a crest


def local_contrast(pixels: Floats, eight_bit: bool) -> Floats:
    """Backscatter as contrast against its surroundings: 0 for plain sea, 1 for a clear crest.

    Args:
        pixels: Amplitude, power or decibels, with NaN where there is no data. NaN stays NaN.
        eight_bit: Whether the file was a stretched picture, whose black means little.
    """
    valid = np.isfinite(pixels)
    if not valid.any():
        return pixels
    return standardise(_logarithm(pixels, valid, eight_bit))


def _clutter(level: Floats) -> Floats:
    fine, coarse = (ndimage.uniform_filter(level, size) for size in CLUTTER_WINDOWS_PX)
    fine -= coarse
    magnitude: Floats = np.abs(fine, out=fine)
    return magnitude


def enlarge(coarse: Floats, factor: int, shape: tuple[int, ...]) -> Floats:
    """Back from blocks of `factor` pixels to an image of this shape."""
    height, width = shape
    box = (0, 0, width / factor, height / factor)
    return np.asarray(
        Image.fromarray(coarse).resize((width, height), Image.Resampling.BILINEAR, box)
    )


def standardise(level: Floats) -> Floats:
    """From any logarithm of backscatter to contrast, in place."""
    valid = np.isfinite(level)
    level -= _local_mean(level, valid, BACKGROUND_SIGMA_PX)
    level[~valid] = 0
    roughness = _clutter(level)
    # Clipped black or white has no clutter, and what lies in it must not be blown up.
    least = max(0.5 * float(roughness.mean(where=valid)), 1e-4)
    level /= CLUTTER_UNITS * np.maximum(_local_mean(roughness, valid, CLUTTER_SIGMA_PX), least)
    level[~valid] = np.nan
    return np.arcsinh(level, out=level)


def _logarithm(pixels: Floats, valid: Flags, eight_bit: bool) -> Floats:
    sample = pixels[valid][:: max(np.count_nonzero(valid) // 100_000, 1)]
    if np.mean(sample < 0) > 0.25:  # decibels, or tenths or hundredths of them
        decibels: Floats = pixels / max(float(np.median(np.abs(sample))) / 50, 1)
        return decibels.clip(-200, 200)
    # A stretch puts black anywhere, and the logarithm of what lies near it would be all noise.
    is_stretched = eight_bit or np.mean(sample <= 0) > 0.001
    offset = (0.1 if is_stretched else 1e-6) * float(np.quantile(sample, 0.99))
    return np.log(np.maximum(pixels, 0) + max(offset, 1e-30))


def _local_mean(values: Floats, valid: Flags, sigma_px: float) -> Floats:
    """A Gaussian mean of the valid pixels, worked out on blocks for speed."""
    total, weight = (
        ndimage.gaussian_filter(block_reduce(layer, BLOCK_PX), sigma_px / BLOCK_PX)
        for layer in (np.where(valid, values, 0), valid.astype(np.float32))
    )
    return enlarge(total / np.maximum(weight, 1e-6), BLOCK_PX, values.shape)
