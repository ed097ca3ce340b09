"""Sentinel-1 GRD products, as a .SAFE folder, its .zip, or a folder as AWS lays it out.

The annotation gives the control points and the time. Nothing is calibrated: the model sees local
contrast, which a slowly varying gain does not change.
"""

import zipfile
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring
from rasterio.control import GroundControlPoint

from wavelens.errors import BadFileError
from wavelens.sar.georeference import MAX_SPLINE_POINTS, USUAL_INCIDENCE_DEG, at_sea_level
from wavelens.sar.rasters import FETCH_AGAIN, POLARISATIONS

MAX_ANNOTATION_BYTES = 32 * 2**20  # real ones hold about 2 MiB


@dataclass(frozen=True)
class Product:
    file: Path  # the TIFF, or the zip that holds it
    member: str | None  # the TIFF's name in the zip
    control_points: list[GroundControlPoint]
    time: datetime | None


def is_product(path: Path) -> bool:
    return path.suffix.lower() in (".safe", ".zip") or (path / "measurement").is_dir()


def read_product(path: Path) -> Product:
    """Find a product's best image, and read its control points and time."""
    if path.name == "manifest.safe":
        path = path.parent
    try:
        if path.is_dir():
            names = [file.relative_to(path).as_posix() for file in path.glob("measurement/*")]
            image, annotation = _choose(path, names)
            with (path / annotation).open("rb") as file:
                return Product(path / image, None, *_parse(file.read(MAX_ANNOTATION_BYTES)))
        with zipfile.ZipFile(path) as archive:
            image, annotation = _choose(path, archive.namelist())
            with archive.open(annotation) as member:
                return Product(path, image, *_parse(member.read(MAX_ANNOTATION_BYTES)))
    except (FileNotFoundError, KeyError) as error:
        cause = "its annotation is missing" if path.exists() else "no such file"
        raise BadFileError(path, cause, "Give the path of a whole Sentinel-1 product") from error
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise BadFileError(path, "not a whole, readable zip or folder", FETCH_AGAIN) from error
    except (ParseError, ValueError, LookupError) as error:
        raise BadFileError(path, f"its annotation is damaged ({error})", FETCH_AGAIN) from error


def _choose(path: Path, names: list[str]) -> tuple[str, str]:
    """The best polarisation's image, and its annotation."""
    for polarisation in POLARISATIONS:
        for image in map(PurePosixPath, sorted(names)):
            layouts = f"s1*-grd-{polarisation}-*.tif*", f"??-{polarisation}.tif*"
            if any(image.match(f"measurement/{layout}") for layout in layouts):
                return str(image), str(image.parents[1] / "annotation" / f"{image.stem}.xml")
    raise BadFileError(
        path, "it holds no Sentinel-1 GRD image", "Use a GRD product, not SLC or OCN"
    )


def _parse(annotation: bytes) -> tuple[list[GroundControlPoint], datetime]:
    root: Element = fromstring(annotation)
    fields = ("line", "pixel", "longitude", "latitude", "height")
    grid = list(root.iter("geolocationGridPoint"))
    if not 0 < len(grid) <= MAX_SPLINE_POINTS:
        raise ValueError("no usual geolocation grid")
    points = [GroundControlPoint(*(float(p.findtext(field, "")) for field in fields)) for p in grid]
    incidences = [float(p.findtext("incidenceAngle") or USUAL_INCIDENCE_DEG) for p in grid]
    return at_sea_level(points, incidences), datetime.fromisoformat(
        root.findtext(".//startTime", "")
    ).replace(tzinfo=UTC)
