"""Faults at any moment of a retraining. WAVELENS_DRILL_KILLS sets the number of kills."""

import os
import random
import signal
import time
from contextlib import suppress
from hashlib import md5

import psutil
import pytest
from sites import prefect_list, wait_until

from wavelens.tracking.registry import Registry

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("WAVELENS_DRILL_KILLS", "6"))
# What shows that each step has begun its work, and about how long that lasts.
STEPS = {
    "ingest": (lambda site, _: any((site / "data/raw/radar").glob("202109*")), 4.0),
    "validate": (lambda site, started: changed(site / "reports/validate/faults.csv", started), 1.0),
    "extract": (lambda site, started: changed(site / "data/processed/sequences", started), 3.0),
    "train": (lambda site, started: changed(site / "models/wave_height", started), 5.0),
    "register": (lambda site, started: changed(site / "mlartifacts/wave-height", started), 1.0),
    "promote": (lambda site, _: len(site.versions()) > 1, 0.3),
}


def changed(path, since):
    return path.stat().st_mtime > since


def digests(folder):
    return {md5(file.read_bytes()).digest() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def delivered(site):
    site.set({"retrain.settle_s": 0, "retrain.new_recordings": 10})
    site.wavelens("simulate", "radar", "--inbox", "--recordings", 16, "--start", "2021-09-01")
    return digests(site / "data/inbox") | digests(site / "data/raw")


def assert_recovers(site, delivered):
    site.wavelens("retrain")
    assert delivered <= digests(site / "data/raw")
    assert not digests(site / "data/inbox")
    assert site.versions() == [1, 2]
    assert site.mlflow.get_model_version("wave-height", "2").tags["settled"]
    assert len((site / "series/wave_height.csv").read_text().splitlines()) == 1 + 16
    assert not site.processes()
    registry = Registry(site.root, "wave_height")
    assert registry.load(registry.aliases()["champion"]).weights
    latest = prefect_list("flow_runs", flow_runs={"tags": {"all_": [site.prefect_tag]}})
    assert {run["state_type"] for run in latest} <= {"COMPLETED", "CRASHED", "FAILED"}


@pytest.mark.parametrize("round_number", range(-(-KILLS // len(STEPS))))
def test_killing_every_process_loses_nothing(site, delivered, round_number):
    rng = random.Random(round_number)
    for step, (has_begun, lasts_s) in STEPS.items():
        started = time.time()
        with site.start("wavelens", "retrain") as run:
            wait_until(lambda: run.poll() is not None or has_begun(site, started), 200)  # noqa: B023
            time.sleep(rng.uniform(0, lasts_s))
            print(step, "had ended" if run.poll() is not None else "killed")
            assert run.poll() in (None, 0), (site / "started.log").read_text()
            for process in site.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        assert delivered <= digests(site / "data")
    assert_recovers(site, delivered)


def test_a_cancelled_run_and_an_orphaned_one_leave_nothing_running(site, delivered):
    for sign, step in ((signal.SIGTERM, "ingest"), (signal.SIGKILL, "extract")):
        started = time.time()
        with site.start("wavelens", "retrain") as run:
            wait_until(lambda: STEPS[step][0](site, started), 200)  # noqa: B023
            run.send_signal(sign)
            wait_until(lambda: not site.processes(), 15)
    assert_recovers(site, delivered)


def test_running_out_of_space_and_then_two_runs_at_once(site, delivered):
    # A limit of 200 kB on any file stops the intake; one of 7 MB, a later step.
    for blocks in (400, 14_000):
        site.run("sh", "-c", f"ulimit -f {blocks}; exec wavelens retrain", fails=True)
        assert delivered <= digests(site / "data")
    with site.start("wavelens", "retrain") as other:
        site.wavelens("retrain")
        assert other.wait(200) == 0
    assert_recovers(site, delivered)
