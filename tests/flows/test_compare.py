import re
from pathlib import Path

import pandas as pd
import pytest
from sites import new_site, prefect_list

from wavelens.comparison.contenders import SETS

pytestmark = pytest.mark.slow

BRIEF = "--seeds", 1, "--shrink", 16, "--change", "epochs=1"
SMALL_CROPS = "--change", "crops_per_epoch=8", "--change", "crop_px=64", "--change", "batch_size=4"


def table(site, name="comparison.csv"):
    return pd.read_csv(site / name, index_col="model")


def example(language):
    page = (Path(__file__).parents[2] / "docs/comparing.md").read_text()
    return re.search(f"```{language}\n(.*?)```", page.split("## Your own model")[1], re.DOTALL)[1]


@pytest.fixture
def scenes_site(server, raw_sar, tmp_path):
    site = new_site(tmp_path)
    site.run("cp", "-r", raw_sar / "images", raw_sar / "masks", "data/raw/sar")
    site.set({"internal_waves.test_scenes": ["scene_1.tif", "scene_2", "scene_4"]})
    return site


def test_models_are_compared_over_seeds_and_a_second_call_adds_only_what_is_new(site, trained):
    command = "compare", "--seeds", 2, "--also", trained.root, "--out", "table.csv"
    site.wavelens(*command, "--models", "spt,snr")
    assert "of which 1 are still to do" in site.wavelens(*command, "--models", "spt,snr,law")
    rows = table(site, "table.csv")
    assert rows.seeds.to_dict() == {"spt": 2, "snr": 1, "law": 1}
    assert rows.difference.snr == pytest.approx(rows.rmse.snr - rows.rmse.spt, abs=1e-4)
    assert 0 < rows.difference_low.snr < rows.difference.snr < rows.difference_high.snr
    assert rows.also_rmse.spt < rows.also_rmse.snr
    assert (rows.loc["spt", ["parameters", "flops", "latency_ms", "backward_ms"]] > 0).all()
    assert "The data is simulated" in (site / "table.html").read_text()

    experiment = site.mlflow.get_experiment_by_name("wave-height").experiment_id
    assert len(site.mlflow.search_runs([experiment], "tags.`mlflow.parentRunId` LIKE '%'")) == 4
    ours = {"tags": {"all_": [site.prefect_tag]}, "name": {"like_": "compare"}}
    names = [run["name"] for run in prefect_list("task_runs", flow_runs=ours)]
    assert sum(name.startswith("train_and_score") for name in names) == 4


def test_spts_tables_run_at_a_reduced_size_and_on_the_papers_split(site):
    site.set({"split.test_by": "zone"})
    for name in ("spt-table-1", "spt-table-2", "spt-table-3"):
        assert "flatters" in site.wavelens("compare", "--set", name, *BRIEF)
        assert table(site).index.tolist() == SETS[name][1]
        assert table(site)[["rmse", "forward_ms"]].notna().all(axis=None)
    assert "flatters" in (site / "comparison.html").read_text()


def test_a_model_on_images_is_trained_promoted_and_predicts(site):
    site.set({"wave_height.model": "3d-vgg", "wave_height.shrink": 8, "wave_height.epochs": 1})
    site.repro()
    site.wavelens("promote", 2)
    recording = sorted(site.root.glob("data/raw/radar/2*"))[:3]
    site.wavelens("predict", *recording, "--out", "hs.csv")
    site.wavelens("recompute", "--end", "2021-07-01T01:00")
    (hs,) = pd.read_csv(site / "hs.csv").hs
    assert pd.read_csv(site / "series/wave_height.csv").hs.tolist() == [hs]
    assert 0.1 < hs < 10


def test_smlas_ablations_run_at_a_reduced_size(scenes_site):
    scenes_site.wavelens("compare", "--set", "smla-table-2", *BRIEF, *SMALL_CROPS)
    assert table(scenes_site).index.tolist() == SETS["smla-table-2"][1]
    assert table(scenes_site)[["iou", "paper_miou"]].notna().all(axis=None)
    assert (scenes_site / "comparison.html").read_text().count("<img") == 2 + 4
    scenes = pd.read_parquet(scenes_site / "data/processed/internal_waves/scenes.parquet")
    assert set(scenes.scene[scenes.split == "test"]) == {"scene_1", "scene_2", "scene_4"}


@pytest.mark.rivals
def test_smlas_rivals_run_at_a_reduced_size(scenes_site):
    scenes_site.wavelens("compare", "--set", "smla-table-1", *BRIEF, *SMALL_CROPS)
    assert table(scenes_site).iou.notna().tolist() == [True] * 10


def test_the_manuals_own_model_is_compared_and_then_promoted(scenes_site):
    site, settings = scenes_site, (scenes_site / "params.yaml").read_text()
    (site / "my_models.py").write_text(example("python"))
    (site / "params.yaml").write_text(re.sub("own_models:.*", example("yaml"), settings))
    site.set({"internal_waves.crop_px": 64, "internal_waves.simulated_share": 0})
    site.set({"own_models.lost": "lost.py:Lost", "internal_waves.crops_per_epoch": 400})
    output = site.wavelens("compare", "--models", "tiny,ridge,lost", "--seeds", 1, fails=True)
    assert "lost failed: own_models.lost" in output
    assert (table(site).iou[["tiny", "ridge"]] > 0.5).all()

    site.set({"internal_waves.model": "tiny"})
    site.repro()
    site.wavelens("promote", 1)
    command = "segment", "data/raw/sar/images/scene_1.tif", "--out", "found"
    assert "3 crests" in site.wavelens(*command)
    site.set({"internal_waves.model": "smla", "own_models": {}})
    assert "under own_models" in site.wavelens(*command[:-1], "again", fails=True)
