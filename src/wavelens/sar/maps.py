"""A scene's grid on the map: its outline, and its rasters in a projected CRS."""

import math
from typing import Any

import numpy as np
import shapely
from pyproj import Transformer
from rasterio import Affine, warp
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

from wavelens.common.arrays import Array, Floats
from wavelens.sar.georeference import WGS84, Georeference, MapGrid

EDGE_POINTS = 16


def in_degrees(place: Georeference, geometry: Any) -> Any:
    """From pixels, and cut at the antimeridian as RFC 7946 asks.

    Uncut, a map would draw it right round the Earth.
    """
    located = shapely.transform(geometry, place.locate)
    west, _, east, _ = located.bounds
    if east - west < 180:
        return located
    whole = shapely.transform(located, lambda degrees: np.c_[degrees[:, 0] % 360, degrees[:, 1]])
    parts = [
        shapely.affinity.translate(part, -2 * edge)
        for edge in (0, 180)
        for part in shapely.get_parts(shapely.clip_by_rect(whole, edge, -91, edge + 180, 91))
    ]
    is_area = shapely.get_dimensions(geometry) == 2
    return shapely.MultiPolygon(parts) if is_area else shapely.MultiLineString(parts)


def footprint(place: Georeference, shape: tuple[int, int]) -> Any:
    outline = shapely.box(0, 0, shape[1], shape[0])
    return in_degrees(place, shapely.segmentize(outline, max(shape) / EDGE_POINTS))


def on_a_map(
    place: Georeference, pixels: Array, pixel_size_m: float, fill: float
) -> tuple[Array, dict[str, Any]]:
    """The raster and its profile. A swath is warped, since a GIS would not show it in place."""
    if isinstance(place, MapGrid):
        return pixels, place.profile
    y, x = np.mgrid[0 : pixels.shape[0] : EDGE_POINTS * 1j, 0 : pixels.shape[1] : EDGE_POINTS * 1j]
    crs = _local_crs(place.locate(np.array([[x.mean(), y.mean()]]))[0])
    degrees = place.locate(np.column_stack([x.ravel(), y.ravel()]))
    east, north = Transformer.from_crs(WGS84, crs, always_xy=True).transform(*degrees.T)
    transform = Affine(pixel_size_m, 0, east.min(), 0, -pixel_size_m, north.max())
    shape = [math.ceil(np.ptp(axis) / pixel_size_m) for axis in (north, east)]
    warped = np.full(shape, fill, pixels.dtype)
    warp.reproject(
        pixels,
        warped,
        gcps=[GroundControlPoint(*each) for each in zip(y.flat, x.flat, east, north, strict=True)],
        src_crs=crs,
        dst_crs=crs,
        dst_transform=transform,
        src_nodata=fill,
        dst_nodata=fill,
        SRC_METHOD="GCP_TPS",
    )
    return warped, {"crs": crs, "transform": transform}


def _local_crs(degrees: Floats) -> CRS:
    """The place's UTM zone or, near a pole, its polar stereographic projection."""
    longitude, latitude = degrees
    zone = 61 if abs(latitude) > 80 else int((longitude + 180) % 360 // 6) + 1
    return CRS.from_epsg((32600 if latitude >= 0 else 32700) + zone)
