"""What goes wrong around a project: other runs, kills, upgrades, `dvc gc` and permissions."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import md5

import pandas as pd
import pytest
from servers import downgrade_mlflow
from sites import new_site, wait_until

from wavelens.common.locks import is_locked, locked
from wavelens.pipeline.recovery import recover
from wavelens.project import Project
from wavelens.unattended.state import State

FIRST = "data/raw/radar/20210701T000000_zone1.nc"
TICK = "from wavelens.flows.retraining import retrain; print(retrain())"


@pytest.mark.slow
def test_a_tick_leaves_a_users_run_alone_even_after_a_failure(site):
    project = Project(site.root)
    State(outcome="failed").save(project)
    site.set({"wave_height.epochs": 10**6})
    with site.start("dvc", "repro") as run:
        experiment = site.mlflow.get_experiment_by_name("wave-height").experiment_id
        (live,) = wait_until(
            lambda: site.mlflow.search_runs(
                [experiment], "status = 'RUNNING' AND metrics.loss > 0"
            ),
            120,
        )
        assert "Skipped: another run" in site.run(sys.executable, "-c", TICK)
        recover(project)
        assert str(run.pid) in (site / ".dvc/tmp/rwlock").read_text()
        run.kill()
        wait_until(lambda: not site.processes(), 10)

    assert not is_locked(project.run_lock)
    site.set({"wave_height.epochs": 1})
    site.wavelens("init", ".")
    site.repro("train@wave_height")
    assert site.mlflow.get_run(live.info.run_id).info.status == "KILLED"


@pytest.mark.slow
def test_a_users_run_gives_way_to_one_that_is_under_way(site):
    with locked(Project(site.root).run_lock):
        assert "Another run of this project" in site.repro("--force", "match", fails=True)


@pytest.mark.slow
def test_a_failed_training_leaves_a_failed_run(site):
    site.set({"wave_height.learning_rate": 1e30})
    assert "the loss is nan" in site.repro(fails=True)
    experiment = site.mlflow.get_experiment_by_name("wave-height").experiment_id
    (failed,) = site.mlflow.search_runs([experiment], "status = 'FAILED'")
    assert "the loss is nan" in failed.data.tags["mlflow.note.content"]
    assert "learning_rate 1e+30" in failed.info.run_name


def test_a_database_of_an_earlier_mlflow_is_backed_up_and_migrated(site):
    downgrade_mlflow(f"sqlite:///{site / 'mlflow.db'}")
    earlier = (site / "mlflow.db").read_bytes()
    assert "version 1 is champion" in site.wavelens("status")
    (backup,) = site.root.glob("mlflow.db.*.backup")
    assert backup.read_bytes() == earlier


def test_a_database_of_a_later_mlflow_is_named_and_left_alone(site):
    with closing(sqlite3.connect(site / "mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'to-come'")
    later = (site / "mlflow.db").read_bytes()
    assert "Install the MLflow that wrote it" in site.wavelens("status", fails=True)
    assert (site / "mlflow.db").read_bytes() == later


def test_init_mends_what_a_kill_has_cut(site):
    for name in ("dvc.lock", "data/raw.dvc"):
        (site / name).write_text((site / name).read_text()[:30])
    (site / ".dvc/tmp/rwlock").write_text('{"write": {"models": {"pid": 1, "cm')
    site.wavelens("init", ".")
    assert "data/raw.dvc" not in site.run("dvc", "status")


@pytest.mark.slow
def test_collecting_garbage_loses_no_data_behind_a_model(site):
    content = (site / FIRST).read_bytes()
    (site / FIRST).unlink()
    site.run("dvc", "add", "data/raw")
    site.run("dvc", "gc", "--workspace", "--force", "--quiet")
    digest = md5(content).hexdigest()
    assert not (site / ".dvc/cache/files/md5" / digest[:2] / digest[2:]).exists()

    site.wavelens("status")
    commit = site.mlflow.get_model_version("wave-height", "1").tags["commit"]
    site.run("git", "checkout", commit, "--", ".")
    site.run("dvc", "checkout", "--force", "data/raw.dvc")
    assert (site / FIRST).read_bytes() == content


@pytest.mark.slow
def test_a_project_with_no_labels_waits_without_an_error(server, tmp_path):
    site = new_site(tmp_path)
    site.set({"retrain.settle_s": 0})
    site.wavelens("simulate", "radar", "--recordings", 2)
    shutil.rmtree(site / "data/raw/buoy")
    output = site.wavelens("retrain")
    assert "Waiting for more data. There are no usable labels" in output
    assert "error" not in output.lower()


@pytest.mark.parametrize("exported", [True, False])
@pytest.mark.slow
def test_a_read_only_copy_gives_its_status_and_predictions(exported, site, tmp_path):
    if not exported:
        shutil.rmtree(site / ".wavelens")
    # Root would write whatever the permissions say.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", site.root], check=True)
    try:
        site.run(*bound, "touch", "anything", fails=True)
        status = json.loads(site.run(*bound, "wavelens", "status", "--json"))
        site.run(*bound, "wavelens", "predict", FIRST, "--out", tmp_path / "hs.csv")
    finally:
        subprocess.run(["chmod", "-R", "u+w", site.root], check=True)
    assert status["models"]["wave_height"]["champion"] == 1
    assert "uncalibrated" not in (tmp_path / "hs.csv").read_text()
    assert pd.read_csv(tmp_path / "hs.csv").hs.notna().all()
