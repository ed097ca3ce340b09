"""SNAP's BEAM-DIMAP: a .dim file, beside a .data folder of ENVI images."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml.ElementTree import parse
from rasterio.control import GroundControlPoint

from wavelens.common.arrays import Floats
from wavelens.errors import BadFileError
from wavelens.sar.georeference import grid_points
from wavelens.sar.rasters import FETCH_AGAIN, best_backscatter, open_raster
from wavelens.sar.sentinel1 import Product


def read_dimap(path: Path) -> Product:
    """Find the backscatter's image, the time and, unless it lies on a map, the tie points."""
    images = {file.stem: file for file in sorted(path.with_suffix(".data").glob("*.img"))}
    if (band := best_backscatter(list(images))) is None:
        cause = f"{path.stem}.data beside it holds no band of backscatter"
        raise BadFileError(path, cause, "Copy that folder too, with a band such as Sigma0_VV")
    try:
        root, time = parse(path).getroot(), None
        with suppress(ValueError):
            start = root.findtext(".//PRODUCT_SCENE_RASTER_START_TIME", "")
            time = datetime.strptime(start, "%d-%b-%Y %H:%M:%S.%f").replace(tzinfo=UTC)
        return Product(list(images.values())[band], None, _tie_points(path, root), time)
    except (OSError, ParseError, ValueError) as error:
        raise BadFileError(path, f"it is damaged ({error})", FETCH_AGAIN) from error


def _tie_points(path: Path, root: Element) -> list[GroundControlPoint]:
    def degrees(name: str) -> Floats:
        with open_raster(path.with_suffix(".data") / "tie_point_grids" / f"{name}.img") as grid:
            return np.asarray(grid.read(1))

    for grid in root.iter("Tie_Point_Grid_Info"):
        if grid.findtext("TIE_POINT_GRID_NAME") == "latitude":
            latitude, longitude = degrees("latitude"), degrees("longitude")
            y, x = (
                float(grid.findtext(f"OFFSET_{axis}", ""))
                + float(grid.findtext(f"STEP_{axis}", "")) * np.arange(count)
                for axis, count in zip("YX", latitude.shape, strict=True)
            )
            return grid_points(y, x, longitude, latitude)
    return []
