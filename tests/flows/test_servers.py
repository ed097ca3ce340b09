import json
import os
import subprocess
import sys

import optuna
import pandas as pd
import pytest
from servers import DOCKER, downgrade_mlflow, program, stack
from sites import Site, new_site, prefect_list, wait_until

from wavelens.errors import WavelensError
from wavelens.tracking import upgrade
from wavelens.tracking.servers import ARTIFACTS, TRACKING, connecting

CREATE = "CREATE DATABASE direct"


@pytest.mark.slow
def test_a_station_runs_on_postgresql_and_s3_and_a_clone_predicts(tmp_path, monkeypatch):
    with stack(tmp_path, monkeypatch) as passwords:
        site = new_site(tmp_path)
        site.set({"retrain.settle_s": 0, "retrain.cron": "0 0 1 1 *", "wave_height.epochs": 2})
        with site.start(DOCKER / "entrypoint.sh", "worker"):
            (deployment,) = wait_until(lambda: prefect_list("deployments"), 120)
        assert deployment["name"] == site.prefect_tag

        site.wavelens("simulate", "radar", "--inbox", "--recordings", 70, "--every-hours", 11)
        output = site.wavelens("retrain")
        assert "version 1. Promoted" in output
        output += site.wavelens("tune", "--trials", 4, "--workers", 2)
        url = os.environ["WAVELENS_OPTUNA_URI"].replace(":", "+psycopg:", 1)
        assert [study.n_trials for study in optuna.get_all_study_summaries(url)] == [4]
        assert not [*site.root.glob("mlflow.db"), *site.root.glob("optuna.journal")]

        site.run("git", "add", "--all")
        site.run("git", "-c", "user.name=Test", "-c", "user.email=", "commit", "-m", "Train")
        site.run("dvc", "push")
        site.run("git", "clone", "--quiet", ".", tmp_path / "clone")
        clone = Site(tmp_path / "clone")
        clone.run("dvc", "pull")
        clone.wavelens("predict", "data/raw/radar", "--out", "clone.csv")
        series = pd.read_csv(site / "series/wave_height.csv").drop(
            columns=["model_version", "hs_mean"]
        )
        pd.testing.assert_frame_equal(pd.read_csv(clone / "clone.csv"), series, atol=0.002)
        assert series.hs.notna().mean() > 0.8

        # With no MLflow server in between, as in docs/scaling.md.
        direct = os.environ["WAVELENS_OPTUNA_URI"].replace("optuna", "direct")
        site.run(
            program("initdb").with_name("psql"), direct.replace("direct", "optuna"), "-c", CREATE
        )
        monkeypatch.setenv(TRACKING, direct)
        monkeypatch.setenv(ARTIFACTS, "s3://wavelens/direct")
        output += site.repro("--force", "--single-item", "register@wave_height")
        clone.wavelens("predict", "data/raw/radar", "--out", "direct.csv")
        assert (clone / "direct.csv").read_text() == (clone / "clone.csv").read_text()
        assert not (site / "mlartifacts").exists()

        # As the MLflow service starts, after an upgrade.
        store = direct.replace(":", "+psycopg:", 1)
        revision = downgrade_mlflow(store)
        site.run("env", f"MLFLOW_BACKEND_STORE_URI={store}", sys.executable, "-m", upgrade.__name__)
        assert "version 1 is champion" in site.wavelens("status")

        for name in ("mlflow", "optuna", "prefect", "direct", f"direct_{revision}"):
            database = os.environ["WAVELENS_OPTUNA_URI"].replace("optuna", name)
            site.run(
                program("initdb").with_name("pg_dump"), database, "-f", tmp_path / f"{name}.sql"
            )
        (tmp_path / "output.log").write_text(output)
        search = ["grep", "-rlF", "\n".join(passwords.values()), tmp_path]
        assert subprocess.run(search, capture_output=True, text=True).stdout == ""


def test_a_store_that_does_not_answer_is_named_and_its_password_is_not():
    expected = "MLFLOW_TRACKING_URI: no route to postgresql://me@db/x$"
    with pytest.raises(WavelensError, match=expected), connecting(TRACKING):
        raise OSError("no route to postgresql://me:se@cret@db/x\nmore")


@pytest.mark.parametrize("gpu", [[], ["-f", "compose.gpu.yaml"]])
def test_the_compose_stack_is_valid_private_and_has_no_default_password(gpu):
    files = f"--env-file={os.devnull}", "-f", "compose.yaml", *gpu
    command = [program("docker-compose"), *files, "config", "--format=json"]
    secrets = {f"{name}_PASSWORD": "x" for name in ("POSTGRES", "S3", "PREFECT")}
    for missing in secrets:
        refused = subprocess.run(
            command, cwd=DOCKER, env=secrets | {missing: ""}, capture_output=True
        )
        assert missing in refused.stderr.decode()

    services = json.loads(subprocess.check_output(command, cwd=DOCKER, env=secrets))["services"]
    assert set(services) == {"postgres", "s3", "mlflow", "prefect", "worker", "watch"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    hosts = {port["host_ip"] for service in services.values() for port in service.get("ports", [])}
    assert hosts == {"127.0.0.1"}
    assert services["worker"]["build"].get("args") == ({"TORCH": "cuda"} if gpu else None)
