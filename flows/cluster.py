"""Parallel work on a Dask cluster, as Prefect tasks."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from wavelens import __version__
from wavelens.common import parallel
from wavelens.common.extras import require_extra
from wavelens.errors import WavelensError
from wavelens.project import Project

from .server import prefect_server

Result = TypeVar("Result")

WAIT_S = 30  # for the scheduler, and for its first worker
# netCDF, PyTorch's seed and the working directory belong to a process, not to a thread.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def on_cluster(project: Project | None, address: str | None) -> Iterator[None]:
    """Within this, long parallel jobs go to the scheduler at `address`, if there is one."""
    with ExitStack() as stack:
        if project and address:
            require_extra("dask", "cluster.dask_address")
            stack.callback(
                parallel.CLUSTER.reset, parallel.CLUSTER.set(Dask(project, address, stack))
            )
        yield


@dataclass
class Dask:
    """Connects only once there is work for it. Dask gives a lost worker's tasks to another."""

    project: Project
    address: str
    stack: ExitStack

    @cached_property
    def runner(self) -> Any:
        self.stack.enter_context(prefect_server(self.project.state / "prefect"))
        from prefect_dask import DaskTaskRunner

        runner = DaskTaskRunner(address=self.address, client_kwargs={"timeout": WAIT_S})
        self.stack.enter_context(runner)
        try:
            runner.client.wait_for_workers(1, WAIT_S)
        except OSError as error:  # which time-outs are too
            raise WavelensError(
                f"Dask at {self.address} has no scheduler or no worker. "
                "Start them, or set cluster.dask_address to null."
            ) from error
        return runner

    def workers(self) -> int:
        return max(len(self.runner.client.nthreads()), 1)

    def submit(self, work: Callable[[], Result]) -> Callable[[], Result]:
        runner = self.runner
        from distributed import KilledWorker
        from prefect import Task
        from prefect.cache_policies import NO_CACHE

        task = Task(_run, name="batch", cache_policy=NO_CACHE, persist_result=False)
        future = runner.submit(task, {"work": partial(_run_in, Path.cwd(), __version__, work)})

        def result() -> Result:
            try:
                value: Result = future.result()
            except KilledWorker as error:
                raise WavelensError(
                    "A task keeps killing its Dask worker. Is memory short?"
                ) from error
            return value

        return result


def _run(work: Callable[[], Any]) -> Any:
    return work()


def _run_in(folder: Path, version: str, work: Callable[[], Result]) -> Result:
    if version != __version__ or not folder.is_dir():
        raise WavelensError(f"Every Dask worker needs wavelens {version}, and to see {folder}.")
    with _ONE_AT_A_TIME, chdir(folder):
        return work()
