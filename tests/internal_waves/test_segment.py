import json

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from PIL import Image
from rasterio import warp
from rasterio.transform import rowcol
from sar_files import GEOD, PRODUCT, arcs, north_up, speckle, swath, utm, write_safe, write_tiff

from wavelens.errors import WavelensError
from wavelens.sar.rasters import is_simulated, open_raster
from wavelens.survey.run import add_to_survey

pytestmark = pytest.mark.filterwarnings("error")

WAVES = arcs((200, 240), 0, [0, 24, 44])  # travelling up
PIXELS = (speckle(WAVES.shape) * (1 + 0.6 * WAVES)).astype(np.uint16)
DOUBLED = PIXELS.repeat(2, 0).repeat(2, 1)


def segment(scenes, model, out, pixel_size_m=None):
    outcome = add_to_survey(scenes, model, out, pixel_size_m)
    return outcome.rows, outcome.faults


def features(out, name):
    return json.loads((out / f"{name}_crests.geojson").read_text())["features"]


def test_a_sentinel_product_gives_crests_on_the_map(model, tmp_path):
    summary, faults = segment([write_safe(tmp_path, DOUBLED, 37.5)], model, tmp_path)
    assert faults == []
    assert summary.iloc[0][["packets", "crests", "sea_share"]].tolist() == [1, 3, 1]
    assert summary["sea_km2"][0] == pytest.approx(15 * 18, rel=0.01)

    leader = features(tmp_path, PRODUCT)[0]
    properties = leader["properties"]
    assert properties["time"] == "2019-03-23T11:45:17Z"
    assert properties["spacing_m"] == pytest.approx(22 * 75, rel=0.1)
    assert properties["length_m"] == pytest.approx(140 * 75, rel=0.1)
    assert properties["direction_deg"] == pytest.approx(170, abs=3)  # rows advance toward 350
    apex = shapely.Point(swath(120, 100, 75))
    link = shapely.shortest_line(apex, shapely.geometry.shape(leader["geometry"]))
    assert GEOD.geometry_length(link) < 75

    with rasterio.open(tmp_path / f"{PRODUCT}_mask.tif") as mask:
        assert is_simulated(mask)
        assert (mask.crs.to_epsg(), mask.gcps[0]) == (32650, [])
        rows, columns = np.indices(WAVES.shape) + 0.5
        places = warp.transform("EPSG:4326", mask.crs, *swath(columns.ravel(), rows.ravel(), 75))
        on_map = mask.read(1)[rowcol(mask.transform, *places)].reshape(WAVES.shape)
        assert (on_map != WAVES).sum() < 0.4 * WAVES.sum()
        assert mask.read(1, masked=True).count() == pytest.approx(WAVES.size, rel=0.02)


def test_a_plain_image_keeps_its_shape_and_pixels(model, tmp_path):
    Image.fromarray(DOUBLED).save(tmp_path / "a.png")
    segment([tmp_path / "a.png"], model, tmp_path, pixel_size_m=37.5)
    for layer in ("mask", "probability"):
        with open_raster(tmp_path / f"a_{layer}.tif") as raster:
            assert raster.shape == DOUBLED.shape
            assert raster.read(1)[200, 240] > 0.5
    leader = shapely.geometry.shape(features(tmp_path, "a")[0]["geometry"])
    assert leader.distance(shapely.Point(240, 200)) < 2
    with Image.open(tmp_path / "a_overlay.png") as overlay:
        assert overlay.info["simulated"] == "true"


def test_land_and_blank_scenes_get_their_files_and_a_row(model, tmp_path):
    inland = write_tiff(tmp_path / "inland.tif", DOUBLED, **utm(37.5, 400_000, 3_000_000))
    blank = write_tiff(tmp_path / "blank.tif", 0 * PIXELS)
    summary, _ = segment([inland, blank], model, tmp_path / "out")
    assert summary[["sea_km2", "crests"]].to_numpy().tolist() == [[0, 0], [0, 0]]
    assert (summary["land_share"][0], summary["no_data_share"][1]) == (1, 1)
    with rasterio.open(inland) as scene, rasterio.open(tmp_path / "out/inland_mask.tif") as mask:
        assert (mask.crs, mask.bounds, mask.res) == (scene.crs, scene.bounds, (75, 75))
        assert mask.read(1, masked=True).count() == 0


def test_crests_are_cut_at_the_antimeridian(model, tmp_path):
    place = {"crs": "EPSG:4326", "transform": north_up(179.92, 10, 0.00068)}
    segment([write_tiff(tmp_path / "a.tif", PIXELS, **place)], model, tmp_path)
    leader = shapely.geometry.shape(features(tmp_path, "a")[0]["geometry"])
    assert len(leader.geoms) == 2
    assert leader.length < 0.12


def test_scenes_of_one_stem_each_get_their_files(model, tmp_path):
    first = write_tiff(tmp_path / "one" / "=1+1.tif", PIXELS)
    second = write_tiff(tmp_path / "two" / "=1+1.tif", 0 * PIXELS)
    segment([first, second], model, tmp_path)
    assert [len(features(tmp_path, name)) for name in ("=1+1", "two_=1+1")] == [3, 0]
    assert pd.read_csv(tmp_path / "summary.csv")["scene"].tolist() == ["'=1+1", "two_=1+1"]


def test_no_output_replaces_an_input(model, tmp_path):
    scenes = [write_tiff(tmp_path / name, PIXELS) for name in ("a.tif", "a_mask.tif")]
    with pytest.raises(WavelensError, match=r"a_mask\.tif: an output would replace it"):
        segment(scenes, model, tmp_path)
    assert sorted(tmp_path.glob("[!.]*")) == scenes


def test_a_pixel_size_must_be_positive(model, tmp_path):
    with pytest.raises(WavelensError, match="pixel size"):
        segment([], model, tmp_path, pixel_size_m=0)
