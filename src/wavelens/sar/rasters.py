"""Opening users' rasters through GDAL, safely, and writing GeoTIFFs."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from wavelens.arrays import Array
from wavelens.errors import BadFileError
from wavelens.files import replacing

MAX_FILE_PIXELS = 2_000_000_000  # a Sentinel-1 IW scene has 430 million
MAX_BLOCK_BYTES = 2**30  # GDAL decodes a whole block to read any pixel of it
SIMULATED_TAG = "WAVELENS_SIMULATED"
FETCH_AGAIN = "Copy or download it again"

# GDAL is told the driver: left to choose, it would follow a VRT or a WMS file onto the network.
DRIVERS = {
    b"II*\0": "GTiff",
    b"MM\0*": "GTiff",
    b"II+\0": "GTiff",
    b"MM\0+": "GTiff",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"PRODUCT=": "ESAT",
}
GDAL_OPTIONS = {
    # Side files (.ovr, .msk, .aux.xml) are opened with any driver, so none is looked for.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_CACHEMAX": 128 * 2**20,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",  # or a cut-off JPEG is read as half grey
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",  # this shortcut reads a cut-off PNG without complaint
}


def _driver(path: Path) -> str:
    try:
        if not path.is_file():
            cause = "not a file" if path.exists() else "no such file"
            raise BadFileError(path, cause, "Give the path of an image or a Sentinel-1 product")
        with path.open("rb") as file:
            start = file.read(8)
    except OSError as error:
        raise BadFileError(path, f"unreadable ({error.strerror})", "Check its access") from error
    if not start:
        raise BadFileError(path, "the file is empty", FETCH_AGAIN)
    for magic, driver in DRIVERS.items():
        if start.startswith(magic):
            return driver
    raise BadFileError(path, "not a GeoTIFF, PNG, JPEG or ENVISAT file", "Convert it to GeoTIFF")


@contextmanager
def _quiet_gdal() -> Iterator[None]:
    with warnings.catch_warnings(), rasterio.Env(**GDAL_OPTIONS):
        warnings.simplefilter("ignore", NotGeoreferencedWarning)  # plain images are welcome
        yield


@contextmanager
def open_raster(path: Path, member: str | None = None) -> Iterator[DatasetReader]:
    """Open a file, or a TIFF inside a zip. GDAL's errors while it is open are BadFileErrors."""
    if member is None:
        name, driver = str(path.absolute()), _driver(path)
    else:
        name, driver = f"/vsizip/{{{path.absolute()}}}/{member}", "GTiff"
    try:
        with _quiet_gdal(), rasterio.open(name, driver=driver) as raster:
            _check_contents(path, raster)
            yield raster
    except (RasterioError, CRSError, UnicodeDecodeError) as error:
        raise BadFileError(path, "the image is damaged or cut short", FETCH_AGAIN) from error


def _check_contents(path: Path, raster: DatasetReader) -> None:
    if not raster.count or "complex" in raster.dtypes[0]:
        raise BadFileError(path, "it holds no detected image", "Use a GRD product, not SLC")
    if raster.width * raster.height > MAX_FILE_PIXELS:
        size = f"{raster.width} x {raster.height} pixels"
        raise BadFileError(path, f"{size} is over the limit of {MAX_FILE_PIXELS:,}", "Crop it")
    rows, columns = raster.block_shapes[0]
    if rows * columns * raster.count * np.dtype(raster.dtypes[0]).itemsize > MAX_BLOCK_BYTES:
        raise BadFileError(path, "it is stored in blocks of over 1 GiB", "Save it as a tiled TIFF")
    if raster.tags(ns="OVERVIEWS"):
        raise BadFileError(path, "it refers to another file for its overviews", "Save it without")


def colour_bands(raster: DatasetReader) -> list[int]:
    """Red, green and blue; or else the first band, which is the co-polarised one by custom."""
    is_rgb = raster.colorinterp[:3] == (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
    return [1, 2, 3] if is_rgb else [1]


def palette(raster: DatasetReader) -> NDArray[np.uint8] | None:
    """Red, green and blue for each pixel value, if the image has a colour table."""
    if raster.colorinterp[0] != ColorInterp.palette or raster.dtypes[0] not in ("uint8", "uint16"):
        return None
    colours = np.zeros((2**16, 3), np.uint8)
    for value, colour in raster.colormap(1).items():
        colours[value] = colour[:3]
    return colours


def is_simulated(raster: DatasetReader) -> bool:
    return bool(raster.tags().get(SIMULATED_TAG) == "true")


def write_geotiff(
    path: Path, pixels: Array, profile: Mapping[str, Any], *, simulated: bool
) -> None:
    """`profile` holds rasterio's keywords for georeferencing and no-data."""
    height, width = pixels.shape
    layout = {"count": 1, "dtype": pixels.dtype, "compress": "deflate", "zlevel": 1, "tiled": True}
    with (
        _quiet_gdal(),
        replacing(path) as scratch,
        rasterio.open(scratch, "w", "GTiff", width, height, **layout, **profile) as tif,
    ):
        tif.write(pixels, 1)
        tif.update_tags(**{SIMULATED_TAG: str(simulated).lower()})
