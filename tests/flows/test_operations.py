import json

import httpx
import pytest
from servers import free_port
from sites import prefect_list, wait_until

from wavelens.settings import Params

SPACE = {"points": [16, 32], "heads": [2, 5], "width": [32, 48]}


@pytest.mark.slow
def test_retraining_after_a_loss_of_gain_promotes_a_traceable_model(site):
    site.set({"retrain.settle_s": 0})
    site.repro()
    site.wavelens(
        "simulate", "radar", "--inbox", "--recordings", 80, "--every-hours", 7, "--gain-db", -20
    )
    output = site.wavelens("retrain")
    assert "Drift:" in output
    assert site.aliases() == {"champion": 2, "previous": 1}, output

    ours = {"tags": {"all_": [site.prefect_tag]}}
    (run,) = prefect_list("flow_runs", flows={"name": {"any_": ["retrain"]}}, flow_runs=ours)
    children = prefect_list("flow_runs", flow_runs={"parent_flow_run_id": {"any_": [run["id"]]}})
    assert {"extract wave_height", "train wave_height"} <= {child["name"] for child in children}
    theirs = {"id": {"any_": [child["id"] for child in children]}}
    summaries = prefect_list(
        "artifacts", flow_runs=theirs, artifacts={"type": {"any_": ["markdown"]}}
    )
    assert len(summaries) == len(children)
    steps = prefect_list("task_runs", flow_runs={"id": {"any_": [run["id"]]}})
    assert {"take_in", "publish"} <= {step["name"].partition("-")[0] for step in steps}

    assert site.wavelens("retrain") == "Nothing new.\n"
    status = json.loads(site.wavelens("status", "--json"))
    assert status["models"]["wave_height"]["decision"].startswith("Promoted")

    # The first champion can be rebuilt from its commit, although nobody committed.
    first = site.mlflow.get_model_version("wave-height", "1").tags
    site.run("git", "checkout", first["commit"], "--", ".")
    site.run("dvc", "checkout", "--force", "data/raw.dvc")
    site.repro("--force", "train@wave_height")
    assert site.json("models/wave_height/card.json")["data_hash"] == first["data_hash"]


@pytest.mark.slow
def test_a_schedule_turns_a_dropped_buoy_file_into_one_version(site):
    site.set({"retrain.settle_s": 0, "retrain.cron": "* * * * *", "retrain.new_recordings": 20})
    site.wavelens("simulate", "radar", "--inbox", "--recordings", 25)
    (labels,) = (site / "data/inbox/buoy").iterdir()
    late = labels.rename(site / labels.name)
    site.wavelens("retrain")
    assert site.versions() == [1]

    late.rename(labels)
    (site.root.parent / "runner_storage").touch()  # as closed to us as another user's folder
    with site.start("env", f"TMPDIR={site.root.parent}", "wavelens", "schedule") as schedule:
        wait_until(lambda: site.json(".wavelens/retrain.json")["message"] == "Nothing new.", 270)
        assert json.loads(site.wavelens("status", "--json"))["next_run"]
        schedule.terminate()
        schedule.wait(60)
    assert site.versions() == [1, 2]
    assert site.mlflow.get_model_version("wave-height", "2").tags["decision"]
    assert "Traceback" not in (site / "started.log").read_text()


@pytest.mark.slow
def test_a_hung_run_times_out_and_fails_the_status(site):
    site.set({"retrain.timeout_min": 0.3, "wave_height.epochs": 10**6})
    assert "timed out" in site.wavelens("retrain", fails=True)
    wait_until(lambda: not site.processes(), 10)
    assert "The last run failed" in site.wavelens("status", fails=True)


def study_runs(site):
    """The study's own run, and those of its trials."""
    experiment = site.mlflow.get_experiment_by_name("wave-height").experiment_id
    (study,) = site.mlflow.search_runs([experiment], "tags.study LIKE '%'")
    return study, site.mlflow.search_runs([experiment], "attributes.run_name LIKE 'trial%'")


@pytest.mark.slow
def test_where_size_does_not_matter_a_study_changes_nothing(site):
    site.set({"tune.wave_height.cpu": SPACE, "tune.wave_height.gpu": SPACE})
    before = (site / "params.yaml").read_text()
    output = site.wavelens("tune", "--trials", 9, "--workers", 2, "--apply", "--no-prune")
    assert ": 4 trials" in output
    assert "params.yaml stays as it is" in output
    assert (site / "params.yaml").read_text() == before

    study, trials = study_runs(site)
    assert [run.data.metrics["latency_ms"] > 0 for run in trials] == [True] * 4
    assert study.data.tags["best_trial"] in output
    assert "importance of width" in study.data.metrics
    files = {each.path for each in site.mlflow.list_artifacts(study.info.run_id)}
    assert files == {"error_against_latency.png", "trials.csv"}


@pytest.mark.slow
def test_where_size_matters_a_study_applies_the_larger_model(site):
    """From scratch, a network of width 2 can tell hardly any two points apart."""
    plain = {"calibrated": False, "members": 1, "heads": 1, "width": 2, "learning_rate": 0.003}
    site.set({f"wave_height.{name}": value for name, value in (plain | {"epochs": 50}).items()})
    site.set({f"tune.wave_height.{device}": {"width": [2, 32]} for device in ("cpu", "gpu")})
    assert "Over fresh seeds" in site.wavelens("tune", "--apply", "--no-prune")
    assert Params.load(site / "params.yaml").wave_height.width == 32
    assert "# above mean sea level" in (site / "params.yaml").read_text()


@pytest.mark.slow
def test_mlflow_serves_the_champion(trained):
    port = free_port()
    command = (
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/wave-height@champion",
        "--env-manager=local",
    )
    request = {"dataframe_records": [{"path": "data/raw/radar/20210701T000000_zone2.nc"}]}
    with trained.start("env", "MLFLOW_TRACKING_URI=sqlite:///mlflow.db", *command, "--port", port):
        url = f"http://127.0.0.1:{port}/invocations"
        answer = wait_until(lambda: httpx.post(url, json=request, timeout=60), 120).json()
    (row,) = answer["predictions"]
    assert (row["time"][:16], row["zones"]) == ("2021-07-01T00:00", 1)
    assert 0.3 < row["hs"] < 6
