"""Lines and polygons from a GIS, in any CRS: GeoJSON, GeoPackage and Shapefile."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer

from wavelens.cache import file_stamp
from wavelens.common.arrays import Floats
from wavelens.errors import BadFileError
from wavelens.sar.labels.shapes import Labels, Shape, blaming_file, draw, read_json
from wavelens.sar.scene import Scene

JSON_ENDINGS = (".geojson", ".json")
# Checked first, because GDAL would open anything else too, and follow its links.
MAGIC = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
CLASS_FIELDS = ("label", "class", "category")
SURVEY_LAYERS = {"footprints", "packets", "crests"}  # of which only the last are labels
SEGMENT_PX = 50  # a longer edge may be curved on the scene's grid


@dataclass(frozen=True)
class Feature:
    geometry: Any
    crs: CRS | None  # None for an image's own pixels, or where the file does not say
    fields: dict[str, Any]  # by lower-case name
    surely_on_map: bool = False  # GeoJSON is in degrees unless its image has no place


@dataclass(frozen=True)
class Contents:
    features: list[Feature]
    scenes: set[str]  # that it says it labels


def is_vector(path: Path) -> bool:
    return path.suffix.lower() in (*JSON_ENDINGS, *MAGIC)


def scenes_in(path: Path) -> set[str]:
    with blaming_file(path):
        return _contents(path, file_stamp(path)).scenes


def read_vector(path: Path, scene: Scene, name: str) -> Labels:
    """Draw the features of the scene `name` onto its grid."""
    with blaming_file(path):
        contents, height, width = _contents(path, file_stamp(path)), *scene.pixels.shape
        several, shapes, own = len(contents.scenes) > 1, [], 0
        for feature in contents.features:
            owner = feature.fields.get("scene")
            if several and owner and owner != name:
                continue
            geometry = _on_grid(path, feature, scene)
            on_scene = geometry.intersects(shapely.box(0, 0, width, height))
            if several and not owner and on_scene:
                cause = f"a feature that lies on {name} names no scene"
                raise BadFileError(path, cause, "Fill in the field `scene` of each new feature")
            own += not several or bool(owner)
            if on_scene:
                kind = next(filter(_is_given, map(feature.fields.get, CLASS_FIELDS)), "")
                width_m = feature.fields.get("width_m", "")
                width_px = float(width_m) / scene.pixel_size_m if _is_given(width_m) else None
                shapes.append(Shape(geometry, str(kind).removesuffix(".0"), width_px))
        if own and not shapes:
            raise BadFileError(path, f"none of its shapes lies on {name}", "Check its CRS")
        return draw(path, shapes, scene.pixels.shape)


def _is_given(value: object) -> bool:
    return value is not None and value != "" and value == value  # NaN is unequal to itself


def _on_grid(path: Path, feature: Feature, scene: Scene) -> Any:
    place = scene.georeference
    if place is None:
        if feature.surely_on_map or (feature.crs and feature.crs.is_projected):
            cause = "its shapes are on a map, and its image is not georeferenced"
            raise BadFileError(path, cause, "Use the georeferenced image")
        zoom = np.divide(scene.pixels.shape, scene.file_shape)[::-1]
        # A GIS counts the rows of such an image downward from 0, as negative numbers.
        return shapely.transform(feature.geometry, lambda xy: np.c_[xy[:, 0], abs(xy[:, 1])] * zoom)
    if feature.crs is None:
        raise BadFileError(path, "it has no CRS", "Keep its .prj beside it, or export it with one")
    to_pixels = partial(_to_pixels, _to_degrees(feature.crs), scene)
    if not np.isfinite(to_pixels(shapely.get_coordinates(feature.geometry))).all():
        return shapely.Point()  # on the far side of the Earth, or in another CRS than it says
    rough = shapely.transform(feature.geometry, to_pixels)
    if rough.length <= SEGMENT_PX:
        return rough
    step = feature.geometry.length * max(SEGMENT_PX / rough.length, 1e-3)
    return shapely.transform(shapely.segmentize(feature.geometry, step), to_pixels)


def _to_pixels(to_degrees: Transformer, scene: Scene, coordinates: Floats) -> Floats:
    assert scene.georeference is not None
    places = np.column_stack(to_degrees.transform(*coordinates.T))
    return scene.georeference.positions_of(places, scene.pixels.shape)


@lru_cache(8)
def _to_degrees(crs: CRS) -> Transformer:
    return Transformer.from_crs(crs, "EPSG:4326", always_xy=True)


@lru_cache(2)  # one file may label hundreds of scenes
def _contents(path: Path, _stamp: str) -> Contents:
    is_json = path.suffix.lower() in JSON_ENDINGS
    features, scenes = [], set()
    for feature, is_label in _geojson(path) if is_json else _layers(path):
        scenes.add(feature.fields.get("scene"))
        if is_label and feature.geometry is not None and not feature.geometry.is_empty:
            features.append(feature)
    return Contents(features, {str(name) for name in scenes if _is_given(name)})


def _geojson(path: Path) -> Iterator[tuple[Feature, bool]]:
    """Parsed here, since GDAL fetches a CRS that such a file gives as a link."""
    document = read_json(path)
    named = (document.get("crs") or {}).get("properties", {}).get("name", "OGC:CRS84")
    crs, on_map = CRS.from_user_input(named), "longitude" in document.get("coordinates_are", "")
    for item in document["features"] if document["type"] == "FeatureCollection" else [document]:
        outline = item["geometry"] if item["type"] == "Feature" else item
        fields = {name.lower(): value for name, value in (item.get("properties") or {}).items()}
        geometry = shapely.geometry.shape(outline) if outline else None
        yield Feature(geometry, crs, fields, on_map), True


def _layers(path: Path) -> Iterator[tuple[Feature, bool]]:
    import pyogrio

    with path.open("rb") as file:
        if not file.read(16).startswith(MAGIC[path.suffix.lower()]):
            raise ValueError("its content is of another format")
    layers = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    for layer in layers:
        meta, _, outlines, columns = pyogrio.raw.read(path, layer=layer, force_2d=True)
        crs = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
        is_label = not set(layers) >= SURVEY_LAYERS or layer not in SURVEY_LAYERS - {"crests"}
        names = [name.lower() for name in meta["fields"]]
        for geometry, *values in zip(shapely.from_wkb(outlines), *columns, strict=True):
            yield Feature(geometry, crs, dict(zip(names, values, strict=True))), is_label
