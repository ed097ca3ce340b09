"""What happens to a scene between the radar and a user's disk."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from wavelens.common.arrays import Array, Floats
from wavelens.sar.simulator.canvas import Canvas


def archived(canvas: Canvas, power: Floats) -> Array:
    """A product's counts, or a picture that was made from them."""
    if canvas.chance(0.25):
        return _counts(power)
    picture = _stretch(canvas, power)
    if canvas.chance(0.05):
        picture = _with_graticule(canvas, picture)
    return _as_jpeg(canvas, picture) if canvas.chance(0.35) else picture


def _counts(power: Floats) -> NDArray[np.uint16]:
    """Amplitude in digital numbers, as in a Level-1 product."""
    counts: NDArray[np.uint16] = np.clip(np.rint(150 * np.sqrt(power)), 1, 65535).astype(np.uint16)
    return counts


def _stretch(canvas: Canvas, power: Floats) -> NDArray[np.uint8]:
    """A picture of power, amplitude or decibels: clipped at either end, or dim and flat."""
    exponent = (1, 0.5, 0.5, 0)[canvas.count(0, 3)]
    values = power**exponent if exponent else np.log(power)
    clipped = canvas.log_uniform(1e-4, 0.04), 1 - canvas.log_uniform(1e-4, 0.06)
    low, high = np.quantile(values[::2, ::2], clipped)
    if exponent and canvas.chance(0.35):
        low = 0
    grey: Floats = 255 * (values - low) / (high - low)
    if canvas.chance(0.25):
        # No coarser than the grain, or faint crests would be rounded away.
        grain = float(np.median(np.abs(np.diff(grey[::4]))))
        dimming = min(canvas.log_uniform(1.5, 16), max(1.5 * grain, 1))
        grey = grey / dimming + canvas.uniform(0, 128) * (1 - 1 / dimming)
    return np.clip(np.rint(grey), 0, 255).astype(np.uint8)


def _with_graticule(canvas: Canvas, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The ruled lines of a figure."""
    ahead, aside = canvas.axes(canvas.swath_angle())
    spacing, width = canvas.uniform(90, 400), canvas.uniform(1, 3)
    lines = (ahead % spacing < width) | (aside % spacing < width)
    if canvas.chance(0.5):
        lines &= (ahead + aside) % 8 < 5
    return np.where(lines, np.uint8(255 if canvas.chance(0.5) else 1), picture)


def _as_jpeg(canvas: Canvas, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    # A flat picture at a low quality would be left with nothing but blocks.
    lowest = 35 if picture.std() > 15 else 75
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=canvas.count(lowest, 95))
    return np.asarray(Image.open(file))
