"""Users' wave masks: black (0) for the sea, and any one other value or colour for waves."""

from pathlib import Path

import numpy as np
from PIL import Image

from wavelens.arrays import Array, Flags
from wavelens.errors import BadFileError
from wavelens.sar.rasters import colour_bands, open_raster, palette
from wavelens.sar.scene import Scene

MAX_MASK_BYTES = 2**31
INVERTED_SHARE = 0.8  # crossing packets of broad bands can cover half a small scene
TWO_VALUES = "Save it with 0 (black) for the sea and one other value for waves"


def read_mask(path: Path, scene: Scene) -> Flags:
    """The mask on the scene's grid. It is drawn on the image's file, or is `segment`'s own."""
    with open_raster(path) as raster:
        if raster.shape not in (scene.file_shape, scene.pixels.shape):
            height, width = scene.file_shape
            cause = f"it is {raster.width} x {raster.height} pixels, its image {width} x {height}"
            raise BadFileError(path, cause, "Draw the mask at the image's size")
        bands, colours = colour_bands(raster), palette(raster)
        depth = len(bands) * np.dtype(raster.dtypes[0]).itemsize
        if raster.width * raster.height * depth > MAX_MASK_BYTES:
            raise BadFileError(path, "it unpacks to over 2 GiB", "Save it as one 8-bit band")
        values = raster.read(bands).max(axis=0)
        if colours is not None:
            values = colours.max(axis=1)[values]
        elif raster.nodata is not None and _marks_no_data(values, raster.nodata):
            values[(values == raster.nodata) | np.isnan(values)] = 0
        waves = _lossy(path, values) if raster.driver == "JPEG" else _exact(path, values)

    if waves.mean() > INVERTED_SHARE:
        raise BadFileError(path, "most of it is marked as waves, so it seems inverted", TWO_VALUES)
    if waves.shape == scene.pixels.shape:
        return waves
    picture = Image.fromarray(waves.view(np.uint8) * np.uint8(255))
    return np.asarray(picture.resize(scene.pixels.shape[::-1], Image.Resampling.BOX)) > 127


def _marks_no_data(values: Array, nodata: float) -> bool:
    """Some programs declare 255 to be no-data in every file, even where it is the waves' value."""
    return nodata != 255 or bool(((values != 0) & (values != nodata)).any())


def _exact(path: Path, values: Array) -> Flags:
    waves: Flags = values != 0
    levels = np.unique(values[waves])
    if len(levels) > 1 or not (levels > 0).all():
        listed = ", ".join(f"{level:g}" for level in levels[:4]) + ", ..." * (len(levels) > 4)
        raise BadFileError(path, f"it is not a two-valued mask (it holds {listed})", TWO_VALUES)
    return waves


def _lossy(path: Path, values: Array) -> Flags:
    """JPEG leaves ripples around each edge, but few greys near the middle."""
    waves: Flags = values > 127
    if np.count_nonzero((values > 80) & (values < 176)) > 0.3 * np.count_nonzero(waves):
        raise BadFileError(path, "it is not a black and white mask", TWO_VALUES)
    return waves
