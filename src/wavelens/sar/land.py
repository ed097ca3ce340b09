"""Land, from the GSHHG shoreline on a grid of 15 arc-seconds (460 m)."""

from functools import cache

import numpy as np
from roaring_landmask import LandmaskProvider, RoaringMask
from scipy import ndimage

from wavelens.common.arrays import Flags, Floats
from wavelens.sar.contrast import local_contrast
from wavelens.sar.georeference import Georeference
from wavelens.sar.scene import Scene

CELL_M = 300.0  # the shoreline is sampled this often
MARGIN_CELLS = 2  # for the shoreline's own error, and for surf


@cache
def _shoreline() -> RoaringMask:
    return RoaringMask.new(LandmaskProvider.Gshhg)


def sea_contrast(scene: Scene) -> Floats:
    """What a model is shown: the local contrast, and NaN on land and where there is no data."""
    pixels = scene.pixels
    if scene.georeference:
        land = land_mask(scene.georeference, pixels.shape, scene.pixel_size_m)
        pixels = np.where(land, np.float32("nan"), pixels)
    return local_contrast(pixels, scene.eight_bit)


def land_mask(georeference: Georeference, shape: tuple[int, int], pixel_size_m: float) -> Flags:
    """True on land and within about 600 m of it. Lakes count as land."""
    cell_px = max(round(CELL_M / pixel_size_m), 1)
    y, x = np.mgrid[: shape[0] : cell_px, : shape[1] : cell_px] + cell_px / 2
    land = is_land(*georeference.locate(np.column_stack([x.ravel(), y.ravel()])).T)
    cells: Flags = ndimage.maximum_filter(land.reshape(x.shape), 2 * MARGIN_CELLS + 1)
    return cells.repeat(cell_px, 0).repeat(cell_px, 1)[: shape[0], : shape[1]]


def is_land(longitude: Floats, latitude: Floats) -> Flags:
    """What is not on the Earth at all counts as land."""
    on_earth = np.isfinite(longitude) & (np.abs(latitude) <= 90)
    land = np.ones(len(longitude), bool)
    # The lookup's grid stops just short of 180 degrees east and of the poles.
    land[on_earth] = _shoreline().contains_many(
        longitude[on_earth].clip(-179.999, 179.999), latitude[on_earth].clip(-89.999, 89.999)
    )
    return land
