"""The whole loop: segment, correct in a GIS, deliver, retrain, promote."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from rasterio import warp
from rasterio.transform import rowcol
from sar_files import arcs, speckle, utm, write_tiff
from sites import new_site

SHAPE = (192, 384)
SEA_FARMS, WAVES = np.s_[:, :192], np.s_[:, 192:]


def write_scene(folder, number):
    """Waves on the right, and on the left what no simulator of ours draws: rows of floats."""
    rng = np.random.default_rng(number)
    y, x = np.indices(SHAPE)

    def packet(centre):
        offsets = np.cumsum([-40, *rng.uniform(16, 26, 3)])
        return arcs(SHAPE, rng.uniform(0, 360), offsets, rng.uniform(150, 600), centre)

    floats = packet((96, 96)) * (1 + np.sign(np.sin(x * 1.05) * np.sin(y * 1.05))) / 2
    waves = packet((96, 288))
    pixels = speckle(SHAPE, seed=number) * (1 + 0.6 * floats + rng.uniform(0.12, 0.4) * waves)
    name = f"s_{pd.Timestamp('2020-01-01') + pd.Timedelta(days=number):%Y%m%dT%H%M%S}"
    write_tiff(folder / f"{name}.tif", pixels.astype(np.uint16), **utm(75))
    return name, waves


def correct(crests):
    collection = json.loads(crests.read_text())
    for feature in collection["features"]:
        middle = shapely.geometry.shape(feature["geometry"]).centroid
        place = warp.transform("EPSG:4326", "EPSG:32650", [middle.x], [middle.y])
        if rowcol(utm(75)["transform"], *place)[1][0] < SHAPE[1] / 2:
            feature["properties"]["label"] = "look-alike"
    crests.write_text(json.dumps(collection))


@pytest.mark.slow
def test_corrections_on_ten_scenes_halve_the_false_alarms_on_others(server, tmp_path):
    site = new_site(tmp_path)
    site.set({"retrain.settle_s": 0})
    corrected = [write_scene(site / "first", number)[0] for number in range(10)]
    others = dict(write_scene(site / "others", number) for number in range(10, 20))

    def false_and_found_pixels():
        site.wavelens("segment", "others", "--out", "survey")
        counts = np.zeros(2)
        for name, waves in others.items():
            with rasterio.open(site / f"survey/{name}_mask.tif") as raster:
                mask = raster.read(1) > 0
            counts += mask[SEA_FARMS].sum(), (mask & waves)[WAVES].sum()
        return counts

    false_before, found_before = false_and_found_pixels()
    site.wavelens("segment", "first", "--out", "survey")
    for name in corrected:
        correct(crests := site / f"survey/{name}_crests.geojson")
        shutil.copy(crests, site / "data/inbox/sar/masks")
        shutil.copy(site / f"first/{name}.tif", site / "data/inbox/sar/images")
    assert "Promoted" in site.wavelens("retrain")

    false_after, found_after = false_and_found_pixels()
    print(f"False {false_before} to {false_after}, found {found_before} to {found_after}")
    assert false_before > 2000
    assert false_after < false_before / 2
    assert found_after > 0.95 * found_before
    versions = pd.read_csv(site / "survey/summary.csv").set_index("scene").model_version
    assert set(versions[list(others)]) == {"1"}
