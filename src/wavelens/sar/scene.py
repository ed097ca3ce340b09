"""Any supported SAR file, as one band at a chosen pixel size."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from pyproj.exceptions import ProjError
from rasterio.enums import MaskFlags, Resampling
from rasterio.io import DatasetReader
from scipy import ndimage

from wavelens.common.arrays import Flags, Floats
from wavelens.common.files import is_ignored_name, list_files
from wavelens.errors import BadFileError
from wavelens.sar import sentinel1
from wavelens.sar.dimap import read_dimap
from wavelens.sar.georeference import (
    WGS84,
    WORLD_FILES,
    ControlPoints,
    Georeference,
    read_georeference,
    read_world_file,
)
from wavelens.sar.rasters import colour_bands, is_simulated, open_raster, palette

MAX_PIXELS = 64_000_000  # once resampled: 600 km by 600 km at 75 m
MIN_SIDE_PX = 16
MOST_ENLARGEMENT = 2  # beyond it, there is only blur to see
SIDE_FILES = (
    *(".aux.xml", ".ovr", ".prj", ".data", *WORLD_FILES),
    *(".dbf", ".shx", ".cpg", ".qmd", ".qix", ".sbn", ".sbx", "-wal", "-shm"),  # of labels
)
# What lies among scenes and is none.
DOCUMENTS = (
    *(".csv", ".txt", ".md", ".pdf", ".html", ".xml", ".json", ".yaml", ".log", ".md5", ".py"),
    *(".geojson", ".gpkg", ".shp", ".kml", ".kmz", ".qgz", ".qgs", ".dvc"),
)
UNTAGGED_FILLS = (-9999, -999, -32768, -32767, 9999, 65535, -np.finfo(np.float32).max)
TIME_TAGS = {
    "MPH_SENSING_START": "%d-%b-%Y %H:%M:%S.%f",  # ENVISAT
    "ACQUISITION_START_TIME": "%Y-%m-%dT%H:%M:%S.%f",  # Sentinel-1, converted by GDAL
}


@dataclass(frozen=True)
class Scene:
    pixels: Floats  # as scaled in the file; NaN where there is no data
    eight_bit: bool
    pixel_size_m: float
    file_shape: tuple[int, int]
    georeference: Georeference | None  # of `pixels`
    time: datetime | None
    simulated: bool


def scene_name(path: Path) -> str:
    """The stem, which is the same for a product's folder, its manifest and its zip."""
    if path.absolute().parent.name == "measurement" and not path.name.startswith("s1"):
        return f"{scene_name(path.absolute().parents[1])}_{path.stem}"  # on AWS all are iw-vv.tiff
    named = path.absolute().parent if path.name == "manifest.safe" else path
    return named.stem.removesuffix(".SAFE")


def scenes_in(folder: Path) -> list[Path]:
    paths = (path for path in sorted(folder.glob("*")) if not is_ignored_name(path.name))
    return [path for path in paths if not path.name.lower().endswith(SIDE_FILES)]


def list_scenes(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder that is not itself a product searched in depth."""
    scenes = []
    for path in paths:
        if path.is_dir() and not sentinel1.is_product(path):
            within = (each for each in scenes_in(path) if each.suffix.lower() not in DOCUMENTS)
            # A link to a folder above would never end.
            scenes += list_scenes(
                p for p in within if not path.resolve().is_relative_to(p.resolve())
            )
        else:
            scenes.append(path)
    return scenes


def files_of(path: Path) -> list[Path]:
    """All that is read with it: a world file changes a scene as much as its image does."""
    whole = path.parent if path.name == "manifest.safe" else path
    stems = (whole, whole.with_suffix("")) if whole.name else ()
    sides = [stem.with_name(stem.name + ending) for stem in stems for ending in SIDE_FILES]
    return list_files([whole, *sides], missing_ok=True)


def read_scene(path: Path, pixel_size_m: float, plain_pixel_size_m: float | None = None) -> Scene:
    """Read at `pixel_size_m`, unless that would enlarge the file more than twice.

    A plain image is taken to be at that size, unless told otherwise.
    """
    product = _product(path)
    with open_raster(product.file, product.member) if product else open_raster(path) as raster:
        try:
            points = product.control_points if product else None
            place = ControlPoints(WGS84, points) if points else read_georeference(raster)
            if not place and (world := read_world_file(path)):
                if isinstance(world, float):
                    plain_pixel_size_m = plain_pixel_size_m or world
                else:
                    place = world
            plain_m = (plain_pixel_size_m or pixel_size_m,) * 2
            file_pixel_m = place.pixel_size_m(raster.shape) if place else plain_m
            if not all(0 < size < math.inf for size in file_pixel_m):
                raise ValueError("pixels of no size")
        except (ValueError, ProjError) as error:
            cause = "its georeferencing does not place it on the Earth"
            raise BadFileError(path, cause, "Mend its CRS or control points") from error

        pixel_size_m = max(pixel_size_m, min(file_pixel_m) / MOST_ENLARGEMENT)
        height, width = (
            round(count * size_m / pixel_size_m)
            for count, size_m in zip(raster.shape, file_pixel_m, strict=True)
        )
        size = f"it is {width} x {height} pixels at {pixel_size_m:g} m"
        if height * width > MAX_PIXELS:
            raise BadFileError(path, f"{size}, over the limit of {MAX_PIXELS:,}", "Crop it")
        if min(height, width) < MIN_SIDE_PX:
            raise BadFileError(path, f"{size}, under {MIN_SIDE_PX} a side", "Use a larger scene")

        eight_bit = raster.dtypes[0] == "uint8"
        pixels = _read_grey(raster, (height, width))
        pixels[_untagged_fill(pixels, height / raster.height)] = np.nan
        pixels[_zero_border(pixels, eight_bit)] = np.nan
        if not eight_bit:
            pixels = pixels * np.float32(raster.scales[0]) + np.float32(raster.offsets[0])
        if place and (height, width) != raster.shape:
            place = place.rescaled(width / raster.width, height / raster.height)
        time = product.time if product and product.time else _time(path, raster)
        return Scene(
            pixels, eight_bit, pixel_size_m, raster.shape, place, time, is_simulated(raster)
        )


def _product(path: Path) -> sentinel1.Product | None:
    if path.suffix.lower() == ".dim":
        return read_dimap(path)
    return sentinel1.read_product(path) if sentinel1.is_product(path) else None


def _read_grey(raster: DatasetReader, shape: tuple[int, int]) -> Floats:
    """GDAL resamples as it reads, so the full image is never in memory."""
    colours = palette(raster)
    if colours is not None:
        pixels = colours[:, :3].mean(axis=1, dtype=np.float32)[raster.read(1, out_shape=shape)]
    else:
        resampling = Resampling.average if shape[1] < raster.width else Resampling.bilinear
        bands = raster.read(
            colour_bands(raster), out_shape=shape, out_dtype="float32", resampling=resampling
        )
        pixels = bands.mean(axis=0)
        if raster.nodata is not None:
            with np.errstate(over="ignore"):  # a float64 marker may not fit float32
                pixels[pixels == np.float32(raster.nodata)] = np.nan
    if MaskFlags.per_dataset in raster.mask_flag_enums[0]:  # alpha, or an internal mask
        pixels[raster.read_masks(1, out_shape=shape) == 0] = np.nan
    return np.where(np.isfinite(pixels), pixels, np.float32("nan"))


def _untagged_fill(pixels: Floats, zoom: float) -> Flags:
    """Solid areas of a usual code for no data, and the pixels that resampling mixed with them."""
    solid = np.isin(pixels, np.array(UNTAGGED_FILLS, np.float32))
    if not solid.any():
        return solid
    mixed_px = 0 if zoom == 1 else 1 if zoom < 1 else math.ceil(zoom) + 1
    fill: Flags = ndimage.maximum_filter(ndimage.minimum_filter(solid, 3), 3 + 2 * mixed_px)
    return fill


def _zero_border(pixels: Floats, eight_bit: bool) -> Flags:
    """Solid zeros that reach the edge, which products often leave unflagged, and their fringe."""
    solid = ndimage.minimum_filter(~(np.abs(pixels) > 0), 3)
    if not solid.any():
        return np.zeros(pixels.shape, bool)
    regions, _ = ndimage.label(solid)
    borders = np.setdiff1d([*regions[[0, -1]].flat, *regions[:, [0, -1]].flat], 0)
    reach = ndimage.maximum_filter(np.isin(regions, borders) * regions, 7)
    fringe = (reach > 0) & (pixels > 0)
    if eight_bit and fringe.any():
        # Calm sea that a stretch clipped to black fades out; a border stops at full brightness.
        brightness = ndimage.median(pixels[fringe], reach[fringe], borders)
        borders = borders[np.asarray(brightness) > 0.3 * np.median(pixels[pixels > 0])]
    return np.isin(reach, borders)


def _time(path: Path, raster: DatasetReader) -> datetime | None:
    """From the tags, or else the name. TIFFTAG_DATETIME is when the file was made: not used."""
    candidates = [(raster.tags().get(tag, ""), layout) for tag, layout in TIME_TAGS.items()]
    for date, clock in re.findall(r"(\d{8})[Tt_](\d{6})", path.name):
        candidates.append((date + clock, "%Y%m%d%H%M%S"))
    for text, layout in candidates:
        with suppress(ValueError):
            return datetime.strptime(text, layout).replace(tzinfo=UTC)
    return None
