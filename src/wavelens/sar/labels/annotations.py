"""The files of annotation tools, in an image's own pixels: labelme and COCO."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import shapely
from rasterio import features

from wavelens.errors import BadFileError
from wavelens.sar.labels.shapes import Labels, Shape, blaming_file, draw, read_json
from wavelens.sar.scene import Scene


def is_annotation(path: Path) -> bool:
    return path.suffix.lower() == ".json" and bool({"shapes", "images"} & read_json(path).keys())


def scenes_in(path: Path) -> set[str]:
    with blaming_file(path):
        return set(map(_scene_of, read_json(path).get("images", [])))


def read_annotation(path: Path, scene: Scene, name: str) -> Labels:
    """Draw the shapes that a labelme or COCO file gives the scene `name` onto its grid."""
    document = read_json(path)
    with blaming_file(path):
        if "shapes" in document:
            size = document["imageHeight"], document["imageWidth"]
            shapes: Iterator[Shape] = map(_labelme_shape, document["shapes"])
        else:
            image = {_scene_of(image): image for image in document["images"]}[name]
            size = image["height"], image["width"]
            shapes = _coco_shapes(document, image["id"], size)
        # It may have been drawn on a quicklook, or on the overlay of `segment`.
        zoom = np.divide(scene.pixels.shape, size)[::-1]
        if not np.isclose(zoom[0], zoom[1], rtol=0.02) and size != scene.file_shape:
            height, width = scene.file_shape
            cause = (
                f"it was drawn on {size[1]} x {size[0]} pixels, its image has {width} x {height}"
            )
            raise BadFileError(path, cause, "Draw on the whole image")
        scaled = (
            replace(shape, geometry=shapely.transform(shape.geometry, lambda xy: xy * zoom))
            for shape in shapes
        )
        return draw(path, scaled, scene.pixels.shape)


def _scene_of(image: dict[str, Any]) -> str:
    return PureWindowsPath(image["file_name"]).stem  # which takes either kind of slash


def _labelme_shape(shape: dict[str, Any]) -> Shape:
    points, kind = np.array(shape["points"], float), shape.get("shape_type") or "polygon"
    geometries = {
        "polygon": lambda: shapely.Polygon(points),
        "line": lambda: shapely.LineString(points),
        "linestrip": lambda: shapely.LineString(points),
        "point": lambda: shapely.Point(points[0]),
        "rectangle": lambda: shapely.MultiPoint(points).envelope,
        "circle": lambda: shapely.Point(points[0]).buffer(np.hypot(*(points[1] - points[0]))),
    }
    if kind not in geometries:
        raise ValueError(f"a shape of type {kind} is not read")
    return Shape(geometries[kind](), str(shape["label"]))


def _coco_shapes(document: dict[str, Any], image: object, size: tuple[int, int]) -> Iterator[Shape]:
    names = {category["id"]: str(category["name"]) for category in document.get("categories", [])}
    for annotation in document["annotations"]:
        if annotation["image_id"] == image:
            if not (outline := annotation.get("segmentation")):
                raise ValueError("an annotation has only a box, which outlines no crest")
            if isinstance(outline, dict):
                polygons = _run_lengths_as_polygons(outline, size)
            else:
                polygons = [shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in outline]
            yield from (Shape(each, names.get(annotation["category_id"], "")) for each in polygons)


def _run_lengths_as_polygons(encoded: dict[str, Any], size: tuple[int, int]) -> list[Any]:
    from pycocotools import mask

    if tuple(encoded["size"]) != size or size[0] * size[1] > 2**30:
        raise ValueError("a mask is not of its image's size")
    packed = mask.frPyObjects(encoded, *size) if isinstance(encoded["counts"], list) else encoded
    pixels = np.ascontiguousarray(mask.decode(packed))
    return [shapely.geometry.shape(outline) for outline, _ in features.shapes(pixels, pixels > 0)]
