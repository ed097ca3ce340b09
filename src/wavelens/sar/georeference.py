"""Where pixels lie on the Earth. Positions are (x, y) from the image's top left corner."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import loadsw
from pyproj import Geod, Transformer
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.io import DatasetReader

from wavelens.common.arrays import Array, Floats

WGS84 = CRS.from_epsg(4326)
ELLIPSOID = Geod(ellps="WGS84")
WORLD_FILES = (".tfw", ".pgw", ".jgw", ".wld", ".tifw", ".pngw", ".jpgw")
USUAL_INCIDENCE_DEG = 38.0  # of Sentinel-1's wide swath, where a file does not say
FARTHEST_M = 2e6  # from an image's middle, that its georeferencing is followed
MAX_SPLINE_POINTS = 1500  # the spline's cost is cubic in these; Sentinel-1 has 200 to 500


class Georeference(ABC):
    @property
    @abstractmethod
    def profile(self) -> dict[str, Any]:
        """rasterio's keywords for writing a raster on this grid."""

    @abstractmethod
    def locate(self, positions: Floats) -> Floats:
        """(n, 2) positions to (n, 2) longitudes, within +-180, and latitudes."""

    @abstractmethod
    def rescaled(self, x_factor: float, y_factor: float) -> "Georeference":
        """The same footprint, with so many times as many columns and rows."""

    def course(self, start: Floats, end: Floats) -> tuple[float, float]:
        """The bearing (degrees clockwise from north) and distance (m) between two positions."""
        bearing, _, distance_m = ELLIPSOID.inv(*self.locate(np.array([start, end])).ravel())
        return bearing % 360, distance_m

    def positions_of(self, places: Floats, shape: tuple[int, int]) -> Floats:
        """The inverse of `locate`, by Newton's method; NaN for a place far from the image."""
        middle = np.array(shape[::-1]) / 2
        centre = np.broadcast_to(self.locate(middle[None]), places.shape)

        def on_plane(degrees: Floats) -> Floats:
            bearing, _, distance_m = ELLIPSOID.inv(*centre.T, *degrees.T)
            angle = np.radians(bearing)
            return np.column_stack([distance_m * np.sin(angle), distance_m * np.cos(angle)])

        wanted, positions = on_plane(places), np.zeros(places.shape) + middle
        metres_per_px = np.array([on_plane(self.locate(positions + step))[0] for step in np.eye(2)])
        to_pixels = np.linalg.inv(metres_per_px)
        near = np.linalg.norm(wanted, axis=1) < FARTHEST_M
        wanted[~near] = 0
        for _ in range(12):  # the slope at the middle serves everywhere, at the cost of more steps
            positions += (step := (wanted - on_plane(self.locate(positions))) @ to_pixels)
            if np.abs(step).max() < 0.01:
                break
        return np.where(near[:, None], positions, np.nan)

    def distances_m(self, positions: Floats, places: Floats) -> Floats:
        """From positions to longitudes and latitudes."""
        return np.asarray(ELLIPSOID.inv(*self.locate(positions).T, *places.T)[2])

    def pixel_size_m(self, shape: tuple[int, int]) -> tuple[float, float]:
        """A pixel's height and width, measured across the middle half of the image."""
        height, width = shape
        middle = np.array([width, height]) / 2
        down, right = np.array([0, height / 4]), np.array([width / 4, 0])
        return (
            self.course(middle - down, middle + down)[1] / (height / 2),
            self.course(middle - right, middle + right)[1] / (width / 2),
        )


class MapGrid(Georeference):
    """An affine grid in a coordinate reference system."""

    def __init__(self, crs: CRS, transform: Affine) -> None:
        self.crs, self.transform = crs, transform
        self._to_degrees = Transformer.from_crs(crs, WGS84, always_xy=True)

    @property
    def profile(self) -> dict[str, Any]:
        return {"crs": self.crs, "transform": self.transform}

    def locate(self, positions: Floats) -> Floats:
        matrix = np.reshape(self.transform[:6], (2, 3))
        on_map = positions @ matrix[:, :2].T + matrix[:, 2]
        longitude, latitude = self._to_degrees.transform(*on_map.T)
        with np.errstate(invalid="ignore"):  # a point off the projection is infinite
            return np.column_stack([(longitude + 180) % 360 - 180, latitude])

    def rescaled(self, x_factor: float, y_factor: float) -> Georeference:
        a, b, c, d, e, f = self.transform[:6]
        return MapGrid(
            self.crs, Affine(a / x_factor, b / y_factor, c, d / x_factor, e / y_factor, f)
        )


class ControlPoints(Georeference):
    """A thin-plate spline through ground control points: one affine misses them by kilometres.

    It interpolates unit vectors, which know no antimeridian and no pole.
    """

    def __init__(self, crs: CRS, points: Sequence[GroundControlPoint]) -> None:
        self.crs, self.points = crs, points
        from scipy.interpolate import RBFInterpolator  # late: it is slow, and most scenes are grids

        table = np.array([(point.col, point.row, point.x, point.y) for point in points], float)
        table = table[np.unique(table[:, :2], axis=0, return_index=True)[1]]
        table = np.random.default_rng(0).permutation(table)[:MAX_SPLINE_POINTS]
        degrees = Transformer.from_crs(crs, WGS84, always_xy=True).transform(*table[:, 2:].T)
        if not (np.isfinite([*table.T, *degrees]).all() and np.abs(degrees[1]).max() <= 90):
            raise ValueError("a control point is not on the Earth")
        lon, lat = np.radians(degrees)
        vectors = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
        self._spline = RBFInterpolator(table[:, :2], np.column_stack(vectors))

    @property
    def profile(self) -> dict[str, Any]:
        return {"crs": self.crs, "gcps": self.points}

    def locate(self, positions: Floats) -> Floats:
        x, y, z = self._spline(positions).T
        degrees: Floats = np.degrees(
            np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        )
        return degrees

    def rescaled(self, x_factor: float, y_factor: float) -> Georeference:
        points = [
            GroundControlPoint(p.row * y_factor, p.col * x_factor, p.x, p.y, p.z, str(number))
            for number, p in enumerate(self.points, start=1)
        ]
        return ControlPoints(self.crs, points)


def read_georeference(raster: DatasetReader) -> Georeference | None:
    """A raster's map grid or control points; None for a plain image."""
    if _is_earthly(raster.crs) and not raster.transform.is_identity:
        return MapGrid(raster.crs, raster.transform)
    points, crs = raster.gcps
    if points and _is_earthly(crs):
        if "Sentinel-1" in raster.tags().get("TIFFTAG_IMAGEDESCRIPTION", ""):
            points = at_sea_level(points, [USUAL_INCIDENCE_DEG] * len(points))
        return ControlPoints(crs, points)
    if arrays := raster.tags(ns="GEOLOCATION"):
        return ControlPoints(WGS84, _geolocation_points(raster, arrays))
    return None


def grid_points(y: Array, x: Array, longitude: Array, latitude: Array) -> list[GroundControlPoint]:
    """Some of a (y, x) grid of places."""
    rows, columns = (np.unique(np.linspace(0, len(a) - 1, 20).astype(int)) for a in (y, x))
    table = [(y[i], x[j], longitude[i, j], latitude[i, j]) for i in rows for j in columns]
    return [GroundControlPoint(*map(float, row), 0) for row in table if np.isfinite(row).all()]


def at_sea_level(
    points: Sequence[GroundControlPoint], incidences_deg: Sequence[float]
) -> list[GroundControlPoint]:
    """Sentinel-1's lie on the terrain. At the same slant range, the sea is nearer to the radar."""
    lowered = []
    for point, incidence in zip(points, incidences_deg, strict=True):
        line = [other for other in points if other.row == point.row]
        far = max(line, key=lambda other: abs(other.col - point.col))
        bearing = ELLIPSOID.inv(point.x, point.y, far.x, far.y)[0] + 180 * (far.col > point.col)
        shift_m = (point.z or 0) / np.tan(np.radians(incidence))
        longitude, latitude, _ = ELLIPSOID.fwd(point.x, point.y, bearing, shift_m)
        lowered.append(GroundControlPoint(point.row, point.col, longitude, latitude, 0))
    return lowered


def read_world_file(image: Path) -> Georeference | float | None:
    """The grid in a world file beside an image, if there is one.

    With no .prj, and not in degrees, it tells only the size of a pixel in metres.
    """
    sides = {
        file.suffix.lower(): file for file in image.parent.glob(f"{glob.escape(image.stem)}.*")
    }
    world = next((sides[ending] for ending in WORLD_FILES if ending in sides), None)
    if world is None:
        return None
    transform = loadsw(world.read_text(encoding="utf-8-sig"))
    if ".prj" in sides:
        return MapGrid(CRS.from_wkt(sides[".prj"].read_text(encoding="utf-8-sig")), transform)
    size = float(abs(transform.determinant) ** 0.5)
    return MapGrid(WGS84, transform) if size < 0.1 else size


def _geolocation_points(raster: DatasetReader, arrays: dict[str, str]) -> list[GroundControlPoint]:
    """Of a netCDF swath. Only variables of its own file are followed."""
    file = raster.files[0]
    names = (arrays[f"{axis}_DATASET"].rpartition(":")[2] for axis in "XY")
    places = []
    for name in names:
        with rasterio.open(f'NETCDF:"{file}":{name}', driver="netCDF") as degrees:
            places.append(
                degrees.read(
                    1, out_shape=(min(degrees.height, 60), min(degrees.width, 60)), masked=True
                ).filled(np.nan)
            )
    y, x = (
        np.floor((np.arange(n) + 0.5) * whole / n) + 0.5
        for n, whole in zip(places[0].shape, raster.shape, strict=True)
    )
    return grid_points(y, x, *places)


def _is_earthly(crs: CRS | None) -> bool:
    return crs is not None and bool(crs.is_geographic or crs.is_projected)
