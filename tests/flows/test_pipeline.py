import json
import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
from seas import dataset_of, simulated
from sites import BIN, Site, new_site, prefect_list, ran, wait_until

from wavelens.api import Workspace
from wavelens.task import task_named

RELEASED = Path(__file__).parents[1] / "released"
FIRST = "data/raw/radar/20210701T000000_zone{}.nc"
TRAINING = ["train@wave_height", "evaluate@wave_height", "register@wave_height"]


def test_a_run_ends_with_a_marked_champion_and_its_metrics(trained):
    metrics = trained.json("reports/wave_height/metrics.json")
    assert trained.aliases() == {"champion": 1}
    assert metrics["rmse"] < 0.8 * metrics["baseline_rmse"]
    assert metrics["rmse"] < metrics["snr_rmse"]
    assert metrics["count"] == sum(metrics[f"{band}_count"] for band in ("low", "medium", "high"))

    version = trained.mlflow.get_model_version("wave-height", "1")
    assert (metrics["simulated"], version.tags["simulated"]) == (True, "True")
    assert trained.mlflow.get_run(version.run_id).data.metrics["rmse"] == metrics["rmse"]
    assert not [
        file for file in (trained / "mlartifacts").rglob("*") if file.suffix in (".pkl", ".pt")
    ]


def test_the_report_holds_its_figures_and_the_decision_and_is_in_mlflow(trained):
    page = (trained / "reports/wave_height/report.html").read_text()
    assert page.count('src="data:image/png') == page.count("src=") == 5
    assert "Promoted: RMSE" in page
    (logged,) = (trained / "mlartifacts").rglob("artifacts/report.html")
    assert logged.read_text() == page


def test_recordings_share_their_disk_with_the_cache_and_vault_and_buoy_files_do_not(trained):
    assert (trained / FIRST.format(1)).stat().st_nlink == 3
    assert {file.stat().st_nlink for file in (trained / "data/raw/buoy").iterdir()} == {1}


@pytest.mark.slow
def test_dvc_repro_needs_no_activated_environment(site):
    site.set({"match.tolerance_min": 29})
    output = site.run("env", f"PATH={os.defpath}", BIN / "dvc", "repro", "match")
    assert "labelled sequences" in output


def test_the_python_interface_gives_what_the_commands_do(trained, tmp_path):
    zones = [trained / FIRST.format(zone) for zone in (1, 2)]
    workspace = Workspace(trained / "data")
    assert [(zone.attrs["zone"], zone.shape) for zone in workspace.read(zones)] == [
        (n, (32, 64, 64)) for n in (1, 2)
    ]
    assert workspace.points(zones[0], 10).power.is_monotonic_decreasing
    trained.wavelens("predict", *zones, "--out", tmp_path / "hs.csv")
    with pytest.warns(UserWarning, match="broken.nc"):
        table = workspace.predict(
            [*zones, zones[0].with_name("broken.nc")], workspace.load_model("wave_height")
        )
    assert table.hs.item() == pd.read_csv(tmp_path / "hs.csv").hs.item()


def test_a_new_station_gets_a_height_once_it_gives_its_antennas(tmp_path):
    dataset_of(simulated()).to_netcdf(tmp_path / "first.nc")
    site, command = new_site(tmp_path), ("predict", "../first.nc", "--out", "../sea.csv")
    assert "hs is left empty" in site.wavelens(*command)
    (row,) = pd.read_csv(tmp_path / "sea.csv").itertuples()
    assert (pd.isna(row.hs), row.tp) == (True, pytest.approx(8.5, abs=1))

    site.set({"site.antenna_height_m": 50})
    assert "uncalibrated" in site.wavelens(*command)
    (row,) = pd.read_csv(tmp_path / "sea.csv").itertuples()
    assert (row.hs, row.quality) == (pytest.approx(2.5, rel=0.25), 3)


def test_the_builtin_model_can_be_asked_for_beside_a_champion(trained, tmp_path):
    options = "--model", "builtin", "--antenna-height", 50, "--out", tmp_path / "hs.csv"
    assert "uncalibrated" in trained.wavelens("predict", FIRST.format(2), *options)


def test_dvc_shows_the_metrics_and_plots(trained, tmp_path):
    output = trained.run("dvc", "plots", "show", "--out", tmp_path)
    output += trained.run("dvc", "metrics", "show")
    assert "failed" not in output
    assert "scatter_index" in output
    assert "hs_buoy" in (tmp_path / "index.html").read_text()


def test_a_run_in_mlflow_has_its_curves_its_cost_and_its_data(trained):
    run = trained.mlflow.get_run(trained.json("reports/wave_height/registration.json")["run"])
    curve = trained.mlflow.get_metric_history(run.info.run_id, "validation_error")
    assert [point.step for point in curve] == [1, 2, 3, 4]
    assert curve[0].timestamp < curve[-1].timestamp
    assert run.data.params["preset"] == "default"
    assert 1e5 < run.data.metrics["parameters"] < run.data.metrics["flops"]
    sizes = {
        each.dataset.name: json.loads(each.dataset.profile) for each in run.inputs.dataset_inputs
    }
    assert sizes["test"]["num_rows"] == run.data.metrics["count"]
    assert f"{sizes['train']['num_rows']} train" in run.data.params["split"]


@pytest.mark.slow
def test_a_clone_with_no_raw_file_trains_evaluates_and_tunes(site, tmp_path):
    clone = site.clone_without_raw_data(tmp_path)
    clone.set({"wave_height.epochs": 1, "tune.wave_height.cpu": {"members": [1]}})
    clone.set({"tune.wave_height.gpu": {"members": [1]}})
    assert ran(clone.repro("--downstream", "train@wave_height")) == TRAINING
    assert clone.json("reports/wave_height/metrics.json")["rmse"] < 0.4
    assert ": 1 trials" in clone.wavelens("tune")
    assert not (clone / "data/raw").exists()


@pytest.mark.parametrize("name", [".wavelens/cache.db", ".wavelens/retrain.json"])
def test_damage_to_a_file_of_our_own_is_named(tmp_path, name):
    site = new_site(tmp_path)
    (site / name).write_text("not what was written")
    command = "check" if name.endswith(".db") else "status"
    assert name in site.wavelens(command, fails=True)


def test_a_stage_is_a_flow_with_parameters_tasks_logs_and_artifacts(trained):
    ours = {"tags": {"all_": [trained.prefect_tag]}, "state": {"type": {"any_": ["COMPLETED"]}}}
    runs = {run["name"]: run for run in prefect_list("flow_runs", flow_runs=ours)}
    assert runs["train wave_height"]["parameters"]["settings"]["epochs"] == 4

    def of(stage, kind):
        return prefect_list(kind, flow_runs={"id": {"any_": [runs[f"{stage} wave_height"]["id"]]}})

    steps = {"index_recordings", "read_labels", "report_faults", "require_overlap"}
    wait_until(lambda: {run["name"][:-4] for run in of("validate", "task_runs")} == steps, 30)
    logs = {"flow_run_id": {"any_": [runs["validate wave_height"]["id"]]}}
    wait_until(lambda: "broken.nc" in str(prefect_list("logs", logs=logs)), 30)
    assert {each["type"] for each in of("evaluate", "artifacts")} == {"table", "image", "markdown"}


def test_bad_files_are_reported_and_kept(trained):
    faults = pd.read_csv(trained / "reports/validate/faults.csv")
    assert faults.file.tolist() == ["data/raw/radar/broken.nc", "data/raw/buoy/error.csv"]
    output = trained.wavelens("check", fails=True)
    for fault in faults.itertuples():
        assert (trained / fault.file).exists()
        assert f"{fault.file}: {fault.cause}. {fault.remedy}." in output


def test_predictions_equal_the_evaluations(trained, tmp_path):
    trained.wavelens("predict", "data/raw/radar", "--per-zone", "--out", tmp_path / "hs.csv")
    predicted = pd.read_csv(tmp_path / "hs.csv")
    tested = pd.read_csv(trained / "reports/wave_height/test/predictions.csv")
    both = tested.merge(predicted, on=["time", "zone"])
    assert (len(predicted), len(both)) == (390, len(tested))
    assert both.hs_x.tolist() == pytest.approx(both.hs_y.tolist(), abs=0.002)
    assert predicted.simulated.all()


@pytest.mark.slow
def test_a_models_folder_predicts_outside_a_project_and_through_mlflow(trained, tmp_path):
    zones = [trained / FIRST.format(zone) for zone in (2, 3)]
    outside = Site(tmp_path)
    outside.wavelens("predict", *zones, "--model", trained / "models/wave_height", "--out", "hs.nc")
    with xr.open_dataset(tmp_path / "hs.nc") as predicted:
        assert predicted.hs.standard_name == "sea_surface_wave_significant_height"
        assert predicted.time.to_index().tolist() == [pd.Timestamp("2021-07-01")]
        hs = predicted.hs.item()

    script = f"""
import os; os.environ["MLFLOW_ALLOW_PICKLE_DESERIALIZATION"] = "false"
import mlflow, pandas
mlflow.set_tracking_uri("sqlite:///mlflow.db")
model = mlflow.pyfunc.load_model("models:/wave-height@champion")
print(model.predict(pandas.DataFrame({{"path": {list(map(str, zones))}}})).hs.item())
import wavelens; assert "mlartifacts" in wavelens.__file__ or "/code/" in wavelens.__file__
"""
    assert float(trained.run(sys.executable, "-c", script).split()[-1]) == hs


@pytest.mark.slow
def test_a_training_parameter_reruns_no_extraction_and_a_worse_model_waits(site):
    site.set({"wave_height.model": "snr"})
    assert ran(site.repro()) == TRAINING
    assert site.aliases() == {"champion": 1, "challenger": 2}

    site.set({"wave_height.model": "spt"})
    assert "register@wave_height" in ran(site.repro())
    assert (site.versions(), site.aliases()["champion"]) == ([1, 2], 1)


@pytest.mark.slow
def test_new_labels_cost_no_fft_and_a_new_recording_only_its_own(site):
    (site / "data/raw/buoy/more.csv").write_text("time,hs,simulated\n2021-01-01T00:00Z,1.5,true\n")
    assert ran(site.repro("extract")) == ["validate"]
    site.wavelens("simulate", "radar", "--recordings", 1)
    assert "3 sources were new" in site.repro("extract")


def test_dvc_checkout_restores_a_deleted_raw_file(site):
    file = site / FIRST.format(1)
    content = file.read_bytes()
    file.unlink()
    site.run("dvc", "checkout")
    assert file.read_bytes() == content


@pytest.mark.slow
def test_an_experiment_is_logged_and_moves_no_alias(site):
    site.run("git", "add", "--all")
    site.run("git", "config", "user.name", "Test")
    site.run("git", "config", "user.email", "test@example.org")
    changes = "-S", "wave_height.epochs=2", "-S", "wave_height.dropout=0.2"
    site.run("dvc", "exp", "run", "--temp", "--name", "short", *changes)
    runs = site.mlflow.search_runs(
        [site.mlflow.get_experiment_by_name("wave-height").experiment_id]
    )
    assert [run.info.run_name.partition(", on")[0] for run in runs] == [
        "short: default, epochs 2, dropout 0.2",
        "default, epochs 4",
    ]
    assert site.aliases() == {"champion": 1}


@pytest.mark.slow
def test_real_data_among_simulated_stops_the_run(site):
    dataset_of(simulated()).to_netcdf(site / "data/raw/radar/real.nc")
    assert "Simulated and real data are mixed" in site.repro(fails=True)


@pytest.mark.slow
def test_labels_in_feet_stop_the_run_before_any_training(site):
    (file,) = (site / "data/raw/buoy").glob("simulated*")
    labels = pd.read_csv(file)
    labels.assign(hs=labels.hs / 0.3048).to_csv(file, index=False)
    for output in site.repro(fails=True), site.wavelens("check", fails=True):
        assert "in feet. Set buoy.height_unit" in output
    assert site.versions() == [1]


def test_too_little_data_stops_the_run(site):
    shutil.rmtree(site / "data/raw/buoy")
    (site / "data/raw/buoy").mkdir()
    (site / "data/raw/buoy/a.csv").write_text("time,hs\n2021-07-01T00:00Z,1.5\n")
    assert "Only 1 recordings have a label within 30 minutes" in site.repro(fails=True)


def test_an_empty_project_says_what_it_needs(tmp_path):
    assert "nothing to train on" in new_site(tmp_path).repro(fails=True)


def test_a_champion_for_another_grid_cannot_be_scored_and_says_so(trained):
    workspace = Workspace(trained.root)
    champion = workspace.load_model("wave_height", RELEASED / "0.1.1/wave_height")
    champion.card["seen_periods"] = [["2020-01-01T00:00Z", "2020-01-02T00:00Z"]]
    assert not task_named("wave_height").score(champion, workspace.project).unable
    for grid in champion.card["grids"]:
        grid["nx"] *= 2
    scores = task_named("wave_height").score(champion, workspace.project)
    assert "another grid" in scores.unable
