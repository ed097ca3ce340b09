import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
from sar_files import arcs, north_up, speckle, utm, write_tiff
from sites import Site, wait_until

from wavelens.api import Workspace
from wavelens.errors import WavelensError
from wavelens.internal_waves.builtin import load_builtin
from wavelens.sar.simulator.canvas import Canvas
from wavelens.sar.simulator.scene import simulate_scene

pytestmark = pytest.mark.filterwarnings("error")

WAVES = arcs((160, 160), 90, [-20, 4, 24])  # travelling east
PRODUCTS = "survey.gpkg", "occurrence.tif"
MARKUP = "<img src=x onerror=document.title='hacked'>"


def write_scene(path, waves=True, **place):
    pixels = speckle(WAVES.shape) * (1 + 0.5 * WAVES * waves)
    return write_tiff(path, pixels.astype(np.uint16), **place or utm(75))


def survey(folder, model=None, told=None):
    workspace = Workspace(folder, notify=(told if told is not None else []).append)
    return workspace.segment(folder / "scenes", folder / "out", model)


def layer(folder, name):
    meta, _, _, columns = pyogrio.raw.read(
        folder / "out/survey.gpkg", layer=name, datetime_as_string=True
    )
    return pd.DataFrame(dict(zip(meta["fields"], columns, strict=True)))


def occurrence(folder, longitude, latitude):
    with rasterio.open(folder / "out/occurrence.tif") as raster:
        (values,) = raster.sample([(longitude, latitude)])
        return dict(zip(raster.descriptions, values, strict=True))


def written(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("out/*_mask.tif")}


def test_later_calls_add_to_it_and_redo_only_what_changed(tmp_path):
    write_scene(tmp_path / "scenes/2019/a_20190701T100000.tif")
    write_scene(tmp_path / "scenes/2019/b.tif")
    survey(tmp_path)
    before = written(tmp_path)
    write_scene(tmp_path / "scenes/2019/b.tif", waves=False)
    Workspace(tmp_path).segment(write_scene(tmp_path / "scenes/2020/c.tif"), tmp_path / "out")
    assert survey(tmp_path).crests.tolist() == [3, 0, 3]
    assert [name[0] for name in before if written(tmp_path)[name] == before[name]] == ["a"]

    crests = layer(tmp_path, "crests")
    assert crests.id.is_unique
    assert crests.scene.str[0].tolist() == list("aaaccc")
    assert set(crests.packet_id) == set(layer(tmp_path, "packets").id)
    assert crests.loc[0, ["time", "model_version"]].tolist() == ["2019-07-01T10:00:00Z", "builtin"]
    assert len(layer(tmp_path, "footprints")) == 3

    model = load_builtin()
    weights = {name: weight.float() * 1.001 for name, weight in model.weights.items()}
    before = written(tmp_path)
    survey(tmp_path, replace(model, weights=weights, card=model.card | {"builtin": False}))
    assert not before.items() & written(tmp_path).items()
    assert "builtin" not in set(layer(tmp_path, "crests").model_version)


def test_a_failed_scene_has_a_row_and_fails_the_command_until_it_is_mended(tmp_path):
    write_scene(tmp_path / "scenes/good.tif")
    (tmp_path / "scenes/cut.tif").write_bytes(b"")
    command = "segment", "scenes", "--out", "out"
    assert "1 failed" in Site(tmp_path).wavelens(*command, fails=True)
    summary = pd.read_csv(tmp_path / "out/summary.csv").set_index("scene")
    assert summary.failure.fillna("").to_dict() == {"cut": "the file is empty", "good": ""}
    write_scene(tmp_path / "scenes/cut.tif")
    assert survey(tmp_path).crests.tolist() == [3, 3]


def test_a_survey_among_its_scenes_does_not_take_its_outputs_for_scenes(tmp_path):
    write_scene(tmp_path / "a.tif")
    for _ in range(2):
        assert Workspace(tmp_path).segment(tmp_path, tmp_path).scene.tolist() == ["a"]


def test_the_summary_of_an_earlier_release_is_kept_and_a_strangers_is_not_replaced(tmp_path):
    write_scene(tmp_path / "scenes/new.tif")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/summary.csv").write_text("month,rain\n1,80\n")
    with pytest.raises(WavelensError, match="would be replaced"):
        survey(tmp_path)
    (tmp_path / "out/summary.csv").write_text("scene,sea_share,crests\n007,1,4\n")
    survey(tmp_path)
    summary = pd.read_csv(tmp_path / "out/summary.csv", dtype={"scene": str})
    assert summary[["scene", "crests"]].to_numpy().tolist() == [["007", 4], ["new", 3]]


def test_corrections_in_the_layers_outlive_a_later_batch(tmp_path):
    write_scene(tmp_path / "scenes/a.tif")
    survey(tmp_path)
    with closing(sqlite3.connect(tmp_path / "out/survey.gpkg")) as package, package:
        package.execute("DELETE FROM crests WHERE crest = 2")
    write_scene(tmp_path / "scenes/b.tif")
    survey(tmp_path)
    assert layer(tmp_path, "crests").scene.tolist() == list("aabbb")


def test_occurrence_holds_across_the_antimeridian(tmp_path):
    place = {"crs": "EPSG:4326", "transform": north_up(179.945, 10.055, 0.00068)}
    for month, waves in (("01", False), ("07", True), ("08", True), ("09", False)):
        write_scene(tmp_path / f"scenes/a_2019{month}01T100000.tif", waves, **place)
    survey(tmp_path)
    with rasterio.open(tmp_path / "out/occurrence.tif") as raster:
        assert raster.bounds.right - raster.bounds.left < 0.2
    for longitude in (179.99, 180.01):
        cell = occurrence(tmp_path, longitude, 10)
        assert [cell[name] for name in ("waves", "sea", "ratio")] == [2, 4, 0.5]
        assert (cell["ratio_07"], cell["ratio_01"], np.isnan(cell["ratio_02"])) == (1, 0, True)


@pytest.mark.slow
def test_names_with_markup_stay_text_in_a_browser(tmp_path, browser):
    write_scene(tmp_path / f"scenes/{MARKUP}.tif")
    (tmp_path / f"scenes/failed {MARKUP}.tif").touch()
    survey(tmp_path)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := (tmp_path / "out/survey.html").as_uri())
    assert page.inner_text("body").count(MARKUP) == 2
    assert (page.title(), requests) == ("Internal waves: out", [url])
    page.click("figure a")
    assert page.title().startswith(f"{MARKUP}_overlay.png")


@pytest.mark.slow
def test_a_killed_survey_of_200_scenes_resumes_and_finds_the_hot_spot_and_its_season(tmp_path):
    rng, hot_spot, season = np.random.default_rng(0), 1, (6, 7, 8, 9)
    corners = [(119 + 0.2 * place, 21.0) for place in range(4)]
    for number, day in enumerate(pd.date_range("2019-01-01", "2019-12-31", periods=200)):
        has_waves = number % 4 == hot_spot and day.month in season
        pixels, _ = simulate_scene(Canvas(256, rng), 3 * has_waves)
        place = {"crs": "EPSG:4326", "transform": north_up(*corners[number % 4], 0.0007)}
        write_tiff(tmp_path / f"scenes/s_{day:%Y%m%dT%H%M%S}.tif", pixels, **place)
    site = Site(tmp_path)
    with site.start("wavelens", "segment", "scenes", "--out", "out"):
        wait_until(lambda: len(written(tmp_path)) > 60, 200)
    before = written(tmp_path)
    site.wavelens("segment", "scenes", "--out", "out")
    assert len(before.items() & written(tmp_path).items()) > 40

    summary = pd.read_csv(tmp_path / "out/summary.csv", parse_dates=["time"])
    by_month = (summary.crests > 0).groupby(summary.time.dt.month).sum()
    assert set(by_month.nlargest(4).index) == set(season)
    assert len(layer(tmp_path, "crests")) == summary.crests.sum()
    cells = [occurrence(tmp_path, west + 0.09, north - 0.09) for west, north in corners]
    ratios = [cell["ratio"] for cell in cells]
    assert ratios.pop(hot_spot) > max(0.1, 3 * max(ratios))
    assert all(cell["sea"] >= 48 for cell in cells)

    if not shutil.which("ogrinfo"):
        pytest.skip("GDAL's programs are not installed")
    first = summary.scene[summary.crests > 0].iloc[0]
    files = [*tmp_path.glob(f"out/{first}_*"), *(tmp_path / "out" / name for name in PRODUCTS)]
    assert len(files) == 6
    for file in files:
        is_vector = file.suffix in (".gpkg", ".geojson")
        command = ["ogrinfo", "-al"] if is_vector else ["gdalinfo", "-checksum", "-json"]
        done = subprocess.run([*command, file], capture_output=True, text=True, check=True)
        assert done.stderr == ""
        assert file.suffix != ".tif" or json.loads(done.stdout)["coordinateSystem"]["wkt"]
