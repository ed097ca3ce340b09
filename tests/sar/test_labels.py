"""Labels as people make them: in a GIS, or in an annotation tool."""

import json
from contextlib import suppress

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as coco
from pyproj import Transformer
from sar_files import control_points, speckle, swath, utm, write_shapes, write_tiff

from wavelens.errors import BadFileError
from wavelens.sar.labels import read_labels
from wavelens.sar.scene import read_scene

SHAPE = (80, 120)
BAND, LINE = shapely.box(10, 20, 100, 26), shapely.LineString([(10, 50.5), (100, 50.5)])
ON_BAND, ON_LINE = np.zeros((2, *SHAPE), bool)
ON_BAND[20:26, 10:100] = ON_LINE[49:52, 10:100] = True


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "a.tif"
    return read_scene(write_tiff(path, speckle(SHAPE), **utm(75)), 75)


def on_map(geometry, crs="EPSG:32650"):
    to_crs = Transformer.from_crs("EPSG:32650", crs, always_xy=True).transform
    in_utm = shapely.transform(geometry, lambda xy: (600_000, 2_200_000) + xy * (75, -75))
    return shapely.transform(in_utm, lambda xy: np.column_stack(to_crs(*xy.T)))


def written(path, document):
    path.write_text(json.dumps(document))
    return path


def labelme(*shapes, scale=1):
    listed = [
        {"label": label, "shape_type": kind, "points": (scale * np.array(points)).tolist()}
        for label, kind, points in shapes
    ]
    return {"imageHeight": scale * SHAPE[0], "imageWidth": scale * SHAPE[1], "shapes": listed}


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg", "a.shp"])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32650", "EPSG:3857"])
@pytest.mark.parametrize(("shape", "expected"), [(BAND, ON_BAND), (LINE, ON_LINE)])
def test_lines_and_polygons_in_any_format_and_crs(name, crs, shape, expected, scene, tmp_path):
    path = write_shapes(tmp_path / name, [on_map(shape, crs)], crs)
    np.testing.assert_array_equal(read_labels(path, scene, "a").waves, expected)


def test_shapes_find_their_place_on_a_swath(tmp_path):
    place = {"gcps": control_points(SHAPE, 75), "crs": "EPSG:4326"}
    scene = read_scene(write_tiff(tmp_path / "a.tif", speckle(SHAPE), **place), 75)
    band = shapely.transform(BAND, lambda xy: np.column_stack(swath(*xy.T, 75)))
    waves = read_labels(write_shapes(tmp_path / "a.gpkg", [band], "EPSG:4326"), scene, "a").waves
    np.testing.assert_array_equal(waves, ON_BAND)


def test_a_scene_may_be_labelled_in_part(scene, tmp_path):
    shapes = [on_map(each) for each in (BAND, shapely.box(0, 0, 60, 80), LINE)]
    classes = ["Internal wave", "labelled", "ship_wake"]
    labels = read_labels(write_shapes(tmp_path / "a.geojson", shapes, Label=classes), scene, "a")
    left = np.arange(SHAPE[1]) < 60
    np.testing.assert_array_equal(labels.waves, ON_BAND & left)
    np.testing.assert_array_equal(labels.unlabelled, ~left & ~ON_LINE)


def test_one_file_may_label_several_scenes(scene, tmp_path):
    path = write_shapes(tmp_path / "all.geojson", [on_map(BAND), on_map(LINE)], scene=["a", "b"])
    np.testing.assert_array_equal(read_labels(path, scene, "b").waves, ON_LINE)


@pytest.mark.parametrize("scale", [1, 3])
def test_labelme_on_the_image_or_on_a_picture_of_another_size(scale, scene, tmp_path):
    band = "wave", "rectangle", [(10, 20), (100, 26)]
    document = labelme(band, ("crest", "linestrip", LINE.coords), scale=scale)
    waves = read_labels(written(tmp_path / "a.json", document), scene, "a").waves
    np.testing.assert_array_equal(waves, ON_BAND | ON_LINE)


def test_coco_polygons_and_run_lengths(scene, tmp_path):
    runs = coco.encode(np.asfortranarray(ON_LINE.astype(np.uint8)))
    outlines = [
        (7, [np.ravel(BAND.exterior.coords).tolist()]),
        (7, runs | {"counts": runs["counts"].decode()}),
        (8, [[0, 0, 0, 70, 70, 70]]),
    ]
    document = {
        "images": [
            {"id": number, "file_name": name, "height": SHAPE[0], "width": SHAPE[1]}
            for number, name in ((7, r"images\a.png"), (8, "b.png"))
        ],
        "categories": [{"id": 1, "name": "ISW"}],
        "annotations": [{"image_id": n, "category_id": 1, "segmentation": s} for n, s in outlines],
    }
    waves = read_labels(written(tmp_path / "instances.json", document), scene, "a").waves
    np.testing.assert_array_equal(waves, ON_BAND | ON_LINE)


@pytest.mark.parametrize(
    ("shape", "fields", "cause"),
    [
        (on_map(BAND), {"label": ["whale"]}, "whether its class 'whale' is a wave"),
        (on_map(shapely.Point(5, 5)), {}, "holds a point"),
        (BAND, {}, "none of its shapes lies on a"),
    ],
)
def test_what_is_unclear_is_refused(shape, fields, cause, scene, tmp_path):
    with pytest.raises(BadFileError, match=cause):
        read_labels(write_shapes(tmp_path / "a.gpkg", [shape], **fields), scene, "a")


def test_a_shapefile_needs_its_crs(scene, tmp_path):
    write_shapes(tmp_path / "a.shp", [on_map(BAND)]).with_suffix(".prj").unlink()
    with pytest.raises(BadFileError, match="it has no CRS"):
        read_labels(tmp_path / "a.shp", scene, "a")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data())
def test_a_damaged_file_is_read_or_refused_in_words(scene, tmp_path_factory, data):
    line = shapely.geometry.mapping(on_map(LINE, "EPSG:4326"))
    documents = labelme(("wave", "line", LINE.coords)), {"type": "Feature", "geometry": line}
    text = json.dumps(data.draw(st.sampled_from(documents)))
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.sampled_from(["", "9999999", "-", "null", "e300", "[", "NaN"]))
    path = tmp_path_factory.mktemp("damaged") / "a.json"
    path.write_text(text[:start] + patch + text[start + data.draw(st.integers(0, 6)) :])
    with suppress(BadFileError):
        assert read_labels(path, scene, "a").waves.shape == SHAPE
