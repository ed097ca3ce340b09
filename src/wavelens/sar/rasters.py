"""Opening users' rasters through GDAL, safely, and writing GeoTIFFs."""

import glob
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader, DatasetWriter

from wavelens.common.arrays import Array, Flags
from wavelens.common.files import replacing
from wavelens.errors import BadFileError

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
    b"CDF": "netCDF",
    b"\x89HDF": "netCDF",
}
POLARISATIONS = ("vv", "hh", "vh", "hv")  # best first: cross-polarised sea is near the noise floor
BACKSCATTER = re.compile(r"sigma_?0|gamma_?0|beta_?0|intensity|amplitude|nrcs|backscatter")
GDAL_OPTIONS = {
    # Side files (.ovr, .msk, .aux.xml) are opened with any driver, so none is looked for.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_CACHEMAX": 128 * 2**20,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",  # or a cut-off JPEG is read as half grey
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",  # this shortcut reads a cut-off PNG without complaint
    "GDAL_NETCDF_ASSUME_LONGLAT": "YES",  # of axes in degrees that name no datum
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
    if path.suffix == ".img":
        if any(path.parent.glob(f"{glob.escape(path.name)}.[mo][sv][kr]")):
            raise BadFileError(path, "it has a side file of masks or overviews", "Remove that")
        return "ENVI"
    for magic, driver in DRIVERS.items():
        if start.startswith(magic):
            return driver
    raise BadFileError(
        path, "not a GeoTIFF, PNG, JPEG, netCDF or ENVISAT file", "Convert it to GeoTIFF"
    )


@contextmanager
def _quiet_gdal(**options: str) -> Iterator[None]:
    with warnings.catch_warnings(), rasterio.Env(**GDAL_OPTIONS | options):
        warnings.simplefilter("ignore", NotGeoreferencedWarning)  # plain images are welcome
        yield


@contextmanager
def open_raster(path: Path, member: str | None = None) -> Iterator[DatasetReader]:
    """Open a file, or a TIFF inside a zip. GDAL's errors while it is open are BadFileErrors."""
    if member is None:
        name, driver = str(path.absolute()), _driver(path)
    else:
        name, driver = f"/vsizip/{{{path.absolute()}}}/{member}", "GTiff"
    # An ENVI image has its header beside it.
    options = {"GDAL_DISABLE_READDIR_ON_OPEN": "TRUE"} if driver == "ENVI" else {}
    try:
        with _quiet_gdal(**options), _open(path, name, driver) as raster:
            _check_contents(path, raster)
            yield raster
    except (RasterioError, CRSError, UnicodeDecodeError) as error:
        raise BadFileError(path, "the image is damaged or cut short", FETCH_AGAIN) from error


def _open(path: Path, name: str, driver: str) -> DatasetReader:
    """Without overviews: those made by nearest neighbour would keep all the speckle."""
    options = {"OVERVIEW_LEVEL": "NONE"} if driver == "GTiff" else {}
    raster = rasterio.open(name, driver=driver, **options)
    if raster.count or not (variables := raster.subdatasets):
        return raster
    raster.close()
    names = [variable.rpartition(":")[2] for variable in variables]
    if (best := best_backscatter(names)) is None:
        cause = f"none of its variables is backscatter: {', '.join(names)[:120]}"
        raise BadFileError(path, cause, "Call the image sigma0, or export it as GeoTIFF")
    return rasterio.open(f'NETCDF:"{name}":{names[best]}', driver=driver)


def best_backscatter(names: Sequence[str]) -> int | None:
    """The place of the band or variable that shows waves best, if any name tells."""

    def rank(name: str) -> int:
        found = (
            n for n, each in enumerate(POLARISATIONS) if re.search(rf"(\b|_){each}(\b|_)", name)
        )
        return next(found, 1 if BACKSCATTER.search(name) else len(POLARISATIONS))

    ranks = [rank(name.lower()) for name in names]
    return ranks.index(min(ranks)) if ranks and min(ranks) < len(POLARISATIONS) else None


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
    """The co-polarised band: by its name or, of two, as the brighter. Or red, green and blue."""
    named = zip(raster.descriptions, map(raster.tags, raster.indexes), strict=True)
    names = [f"{name} {tags.get('POLARIZATION', '')}" for name, tags in named]
    if (best := best_backscatter(names)) is not None:
        return [best + 1]
    if raster.colorinterp[:3] == (ColorInterp.red, ColorInterp.green, ColorInterp.blue):
        return [1, 2, 3]
    if raster.count != 2 or ColorInterp.alpha in raster.colorinterp:
        return [1]
    row = raster.read(window=((raster.height // 2, raster.height // 2 + 1), (0, raster.width)))[
        :, 0
    ]
    return [2 if np.sum(row[1] > row[0]) > np.sum(row[0] > row[1]) else 1]


def palette(raster: DatasetReader) -> NDArray[np.uint8] | None:
    """Red, green, blue and alpha for each pixel value, if the image has a colour table."""
    if raster.colorinterp[0] != ColorInterp.palette or raster.dtypes[0] not in ("uint8", "uint16"):
        return None
    colours = np.zeros((2**16, 4), np.uint8)
    for value, colour in raster.colormap(1).items():
        colours[value] = colour
    return colours


def is_simulated(raster: DatasetReader) -> bool:
    return bool(raster.tags().get(SIMULATED_TAG) == "true")


@contextmanager
def new_geotiff(
    path: Path, shape: tuple[int, ...], dtype: object, profile: Mapping[str, Any], simulated: bool
) -> Iterator[DatasetWriter]:
    """Open a GeoTIFF of (bands, height, width). `profile` gives its place and no-data value."""
    bands, height, width = shape
    layout = {"count": bands, "dtype": dtype, "compress": "deflate", "zlevel": 1, "tiled": True}
    with (
        _quiet_gdal(GDAL_TIFF_INTERNAL_MASK="YES"),
        replacing(path) as scratch,
        rasterio.open(scratch, "w", "GTiff", width, height, **layout, **profile) as tif,
    ):
        tif.update_tags(**{SIMULATED_TAG: str(simulated).lower()})
        yield tif


def write_geotiff(
    path: Path,
    pixels: Array,
    profile: Mapping[str, Any],
    *,
    simulated: bool,
    seen: Flags | None = None,
) -> None:
    """Write one band. `seen` becomes the file's own mask of valid pixels."""
    with new_geotiff(path, (1, *pixels.shape), pixels.dtype, profile, simulated) as tif:
        tif.write(pixels, 1)
        if seen is not None:
            tif.write_mask(seen)
