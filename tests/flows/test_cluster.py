from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client
from sar_files import arcs, speckle, write_tiff
from seas import PAPER, dataset_of, simulated
from servers import free_port
from sites import Site, new_site, prefect_list, wait_until

FILES = 700


@pytest.fixture
def cluster(server, tmp_path):
    """A real scheduler and two workers: a client, and the workers' processes by name."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    quiet = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
    with ExitStack() as stack:

        def start(name, *command):
            (tmp_path / name).mkdir()
            return stack.enter_context(Site(tmp_path / name).start("dask", *command, *quiet))

        start("scheduler", "scheduler", "--port", port)
        workers = [start(name, "worker", address, "--nthreads", 1, "--no-nanny") for name in "ab"]
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, 60)
        yield client, workers


def batches(state):
    ours = {"name": {"like_": "batch"}, "state": {"type": {"any_": [state]}}}
    return len(prefect_list("task_runs", task_runs=ours))


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_points_of_a_local_run(site, cluster):
    client, workers = cluster
    (folder := site / "many").mkdir()
    dataset = dataset_of(simulated(station=PAPER))
    for number in range(FILES):
        dataset.roll(time=number % 64).assign_attrs(zone=number + 1).to_netcdf(
            folder / f"{number}.nc"
        )
    Site(site.root.parent).wavelens("points", folder, "--out", "local.parquet")

    site.set({"cluster.dask_address": client.scheduler.address})
    with site.start("wavelens", "points", "many", "--out", "cluster.parquet") as command:
        wait_until(lambda: all(client.processing().values()), 60)
        workers[0].kill()
        assert command.wait(120) == 0, (site / "started.log").read_text()
    assert len(client.nthreads()) == 1
    pd.testing.assert_frame_equal(
        *map(pd.read_parquet, (site / "cluster.parquet", site.root.parent / "local.parquet"))
    )

    before = wait_until(lambda: batches("COMPLETED"), 30)
    site.set({"wave_height.epochs": 2})
    assert ": 2 trials" in site.wavelens("tune", "--trials", 2)
    wait_until(lambda: batches("COMPLETED") > before, 30)


@pytest.mark.slow
def test_scenes_segmented_on_a_cluster_equal_local_ones_and_no_worker_warns(cluster, tmp_path):
    site, model = new_site(tmp_path), Path(__file__).parents[1] / "released/0.1.0/internal_waves"
    for number in range(8):
        waves = arcs((1500, 1500), 40 * number, [0, 24, 44])
        write_tiff(site / f"scenes/{number}.tif", speckle(waves.shape) * (1 + 0.6 * waves))
    site.wavelens("segment", "scenes", "--model", model, "--out", "local")
    before = batches("COMPLETED")
    site.set({"cluster.dask_address": cluster[0].scheduler.address})
    site.wavelens("segment", "scenes", "--model", model, "--out", "cluster")

    wait_until(lambda: batches("COMPLETED") > before, 30)
    assert (site / "cluster/summary.csv").read_text() == (site / "local/summary.csv").read_text()
    assert not [name for name in "ab" if "Warning" in (tmp_path / name / "started.log").read_text()]
