"""Training examples: square crops of contrast, each with a label for every pixel."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage
from skimage.morphology import skeletonize

from wavelens.common.arrays import Array, Flags, Floats
from wavelens.sar.contrast import local_contrast, standardise
from wavelens.sar.simulator.canvas import PIXEL_SIZE_M, Canvas
from wavelens.sar.simulator.clutter import Clutter
from wavelens.sar.simulator.scene import simulate_scene
from wavelens.sar.simulator.wave_fields import draw_packets, render_packets

IGNORED, SEA, WAVE, CREST = -1, 0, 1, 2  # a label's values; CREST is a wave's centre line
PIXEL_SIZES_M = (40, 150)
PACKET_COUNTS = (0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3)  # equally likely
TYPICAL_CLUTTER_DB = 0.25


@dataclass(frozen=True)
class Crop:
    contrast: NDArray[np.float16]  # 0 where there is no data
    label: NDArray[np.int8]

    @classmethod
    def of(cls, contrast: Floats, waves: Flags, doubtful: Flags | bool = False) -> Self:
        ignored = np.isnan(contrast) | doubtful
        kinds = [ignored, skeletonize(waves & ~ignored), waves]
        label = np.select(kinds, [IGNORED, CREST, WAVE], SEA).astype(np.int8)
        return cls(np.nan_to_num(contrast).astype(np.float16), label)


def simulated_crop(
    rng: np.random.Generator, side: int, packets: int | None = None, plain: bool = False
) -> Crop:
    """A new scene. One of coarse pixels is as likely to be enlarged as to be taken as it is."""
    pixel_size_m = Canvas(side, rng).log_uniform(*PIXEL_SIZES_M)
    zoom = max(pixel_size_m / PIXEL_SIZE_M, 1) if rng.random() < 0.5 else 1
    canvas = Canvas(fft.next_fast_len(math.ceil(side / zoom), real=True), rng, pixel_size_m)
    count = int(rng.choice(PACKET_COUNTS)) if packets is None else packets
    pixels, truth = simulate_scene(canvas, count, plain)

    def enlarged(layer: Array) -> Floats:
        picture = Image.fromarray(layer.astype(np.float32))
        return np.array(picture.resize((side, side), Image.Resampling.BILINEAR))

    grey = enlarged(pixels)
    grey[_no_data(Canvas(side, rng), grey)] = np.nan
    contrast = local_contrast(grey, pixels.dtype == np.uint8)
    return Crop.of(contrast, enlarged(truth.waves) > 0.5, enlarged(truth.doubtful) > 0.3)


def with_packets(rng: np.random.Generator, background: Crop) -> Crop:
    """Simulated waves on a real sea that had none."""
    canvas = Canvas(len(background.label), rng)
    # Before its arcsinh, contrast is a logarithm, so waves add to it as they do to decibels.
    level_db = 5 * TYPICAL_CLUTTER_DB * np.sinh(background.contrast.astype(np.float32))
    clutter = Clutter.of(canvas, level_db)
    packets = draw_packets(canvas, clutter, canvas.count(1, 2))
    waves_db, truth = render_packets(canvas, packets, clutter)
    level_db = np.where(background.contrast == 0, np.float32("nan"), level_db + waves_db)
    return Crop.of(
        standardise(level_db), truth.waves, truth.doubtful | (background.label == IGNORED)
    )


def _no_data(canvas: Canvas, grey: Floats) -> Flags:
    """Zero borders, masked land, and the padding of a picture that is smaller than a tile."""
    unseen = np.zeros(grey.shape, bool)
    if not grey.all() and canvas.chance(0.8):
        unseen = ndimage.maximum_filter(ndimage.minimum_filter(grey == 0, 15), 19)
    if canvas.chance(0.05):
        unseen |= canvas.patches(300, canvas.uniform(0.05, 0.4), 0.01) > 0.5
    if canvas.chance(0.25):
        unseen[canvas.count(canvas.size * 5 // 8, canvas.size) :] = True
        unseen[:, canvas.count(canvas.size * 5 // 8, canvas.size) :] = True
    return unseen
