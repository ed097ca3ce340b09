import json
import os
import shutil
import sys

import pandas as pd
import pytest
import rasterio
from sar_files import speckle, write_tiff
from sites import new_site, ran

from wavelens.project import Project
from wavelens.settings import Params
from wavelens.unattended.inbox import waiting_files
from wavelens.unattended.intake import ingest
from wavelens.unattended.state import State

METRICS = "reports/internal_waves/metrics.json"
SCENE = "data/raw/sar/images/simulated_0_0000.tif"


@pytest.mark.slow
def test_a_project_with_only_scenes_trains_registers_and_segments(server, tmp_path):
    site = new_site(tmp_path)
    site.set({"internal_waves.epochs": 1, "internal_waves.crops_per_epoch": 16})
    site.wavelens("simulate", "sar", "--scenes", 6)
    assert "train@internal_waves" in ran(site.repro())
    assert site.json("reports/wave_height/metrics.json") == {}
    assert site.json(METRICS)["simulated"]
    assert site.versions("internal-waves") == [1]

    (site / "data/raw/buoy/new.csv").write_text("time,hs\n2021-01-01T00:00Z,1.5\n")
    assert "train@internal_waves" not in ran(site.repro())
    clone = site.clone_without_raw_data(tmp_path)
    clone.repro("--force", "--downstream", "train@internal_waves")
    assert clone.json(METRICS) == site.json(METRICS)

    site.wavelens("promote", 1)
    site.wavelens("segment", SCENE, "--out", "found")
    with (
        rasterio.open(site / "found/simulated_0_0000_mask.tif") as mask,
        rasterio.open(site / SCENE) as scene,
    ):
        assert (mask.crs, mask.bounds) == (scene.crs, scene.bounds)
    script = f"""
import mlflow, pandas
mlflow.set_tracking_uri("sqlite:///mlflow.db")
model = mlflow.pyfunc.load_model("models:/internal-waves@champion")
print(model.predict(pandas.DataFrame({{"path": ["{SCENE}"]}})).to_json(orient="records"))
"""
    (served,) = json.loads(site.run(sys.executable, "-c", script).splitlines()[-1])
    assert served["wave_share"] == pytest.approx(
        pd.read_csv(site / "found/summary.csv").wave_share[0]
    )
    written = site.json("found/simulated_0_0000_crests.geojson")
    assert {crest["properties"].pop("model_version") for crest in written["features"]} == {"1"}
    assert json.loads(served["crests_geojson"]) == written


@pytest.mark.slow
def test_scenes_come_through_the_inbox_and_a_bad_mask_is_set_aside(tmp_path):
    site = new_site(tmp_path)
    site.set({"retrain.settle_s": 0})
    site.wavelens("simulate", "sar", "--scenes", 3, "--inbox")
    masks = site / "data/inbox/sar/masks"
    (masks / "simulated_0_0001.tif").write_bytes(b"II*\0")
    late = shutil.move(masks / "simulated_0_0002.tif", tmp_path)
    project = Project(site.root)

    assert "SAR files: 3, rejected: 2" in str(ingest(project, Params.load(project.params)))
    assert (site / "data/rejected/sar/masks/simulated_0_0001.tif.reason.txt").exists()
    assert (site / "data/rejected/sar/images/simulated_0_0001.tif").exists()
    shutil.move(late, masks)
    ingest(project, Params.load(project.params))
    assert len(list((site / "data/raw/sar/masks").iterdir())) == 2
    assert State.load(project).due == ["there is no internal-waves model yet"]

    # Half of a correction: an image that no longer fits its stored mask.
    good = (site / SCENE).read_bytes()
    write_tiff(site / SCENE.replace("raw", "inbox"), speckle((40, 40)))
    assert "rejected: 1" in str(ingest(project, Params.load(project.params)))
    assert (site / SCENE).read_bytes() == good


def test_a_name_that_is_not_utf8_is_set_aside(tmp_path):
    site = new_site(tmp_path)
    site.set({"retrain.settle_s": 0})
    (site / os.fsdecode(b"data/inbox/buoy/bou\xe9e.csv")).write_text("time,hs\n2024-01-01T00:00Z,1")
    project = Project(site.root)
    assert r"bou\xe9e.csv: its name is not UTF-8" in str(
        ingest(project, Params.load(project.params))
    )
    assert waiting_files(project) == []
