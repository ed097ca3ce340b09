"""The one process that runs all the stages of a `dvc repro`, and holds the project's lock for it.

DVC starts `wavelens stage` for each, which only hands the stage over. So the libraries load once,
and under a retraining the stages are its own subflows. A plain `dvc repro` has no such process, so
its first stage starts one that ends with DVC.
"""

import gc
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import psutil

from wavelens.common.locks import try_lock
from wavelens.errors import TooLittleDataError, WavelensError
from wavelens.project import Project
from wavelens.task import Task
from wavelens.tracking.local import has_store

from . import USERS_ERRORS, collect_garbage_rarely, explain
from .server import is_starting, prefect_server

RUNNER = "WAVELENS_RUNNER"
LOCK_WAIT_S = 10  # enough for a tick that finds nothing new
IDLE_EXIT_S = 300  # for a DVC that lives on, as in a notebook


def hand_over(project: Project, name: str, task: str | None) -> bool:
    """Have the runner run a stage. Returns whether it succeeded."""
    with socket.socket(socket.AF_UNIX) as runner, suppress(ConnectionError, FileNotFoundError):
        runner.connect(os.environ.get(RUNNER) or _own_runner(project))
        runner.sendall(json.dumps([name, task]).encode())
        if answer := runner.recv(1):
            return answer == b"y"
    raise WavelensError(f"The process that runs {name} has died, perhaps for lack of memory.")


def reproduce(project: Project, lock: IO[Any], *arguments: str) -> None:
    """`dvc repro`, with this process as its runner. It raises what a stage raised."""
    # A worker or a service has no activated environment, and dvc.yaml calls `wavelens`.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    with _listening() as listener, tempfile.TemporaryFile("w+") as complaints:
        dvc = subprocess.Popen(
            [sys.executable, "-m", "dvc", "repro", *arguments],
            cwd=project.root,
            env=os.environ | {RUNNER: listener.getsockname(), "PATH": path},
            stdout=subprocess.DEVNULL,
            stderr=complaints,
            pass_fds=[lock.fileno()],  # so that no run starts while DVC outlives a killed one
        )
        try:
            errors = list(_serve(project, listener, lambda _: dvc.poll() is not None))
        finally:
            dvc.kill()
        # One task's want of data must not hide the other's failure.
        for error in sorted(errors, key=lambda error: isinstance(error, TooLittleDataError)):
            raise error
        if dvc.returncode:
            complaints.seek(0)
            raise WavelensError(f"`dvc repro` failed: {complaints.read().strip()}")


def _serve(
    project: Project,
    listener: socket.socket,
    finished: Callable[[float], bool],
    on_error: Callable[[Exception], None] = lambda _: None,
) -> Iterator[Exception]:
    """Run the stages that are handed over, and yield their errors. `finished` gets idle time."""
    from .stages import run_stage

    last = time.monotonic()
    while not finished(time.monotonic() - last):
        if not select.select([listener], [], [], 0.02)[0]:
            continue
        with listener.accept()[0] as stage, suppress(ConnectionError):
            try:
                print(run_stage(project, *json.loads(stage.recv(4096))), flush=True)
            except Exception as error:
                on_error(error)
                yield error
                stage.sendall(b"n")
            else:
                stage.sendall(b"y")
        last = time.monotonic()


@contextmanager
def _listening() -> Iterator[socket.socket]:
    """In a private folder with a short path: a socket's may have only a hundred characters."""
    with (
        tempfile.TemporaryDirectory(prefix="wavelens-", dir="/tmp") as folder,
        socket.create_server(f"{folder}/stages", family=socket.AF_UNIX) as listener,
    ):
        yield listener


def _own_runner(project: Project) -> str:
    """The address of the runner of the DVC above this process. It is started if need be."""
    me = psutil.Process()
    under_dvc = "DVC_STAGE" in os.environ
    owner = next(p for p in me.parents() if "DVC_STAGE" not in p.environ()) if under_dvc else me
    project.run_lock.parent.mkdir(exist_ok=True)
    with project.run_lock.open("a+") as lock:
        deadline = time.monotonic() + LOCK_WAIT_S
        while not try_lock(lock):
            holder, _, address = project.run_lock.read_text().partition(" ")
            if holder == str(owner.pid) and Path(address).exists():
                return address
            if time.monotonic() > deadline:
                raise WavelensError("Another run of this project is under way. Try again later.")
            time.sleep(0.05)
        ready, telling = os.pipe()
        command = [sys.executable, "-m", __name__, str(owner.pid), str(lock.fileno()), str(telling)]
        subprocess.Popen(command, cwd=project.root, pass_fds=[lock.fileno(), telling])
        os.close(telling)
        os.read(ready, 1)
        return project.run_lock.read_text().partition(" ")[2]


def _warm_up(project: Project) -> None:
    """Prefect's server takes seconds to start. Spend them on what the later stages need."""
    for library in ("prefect.flows", "pandera.pandas", "mlflow", "torch", "torch._dynamo"):
        if is_starting(project.state / "prefect"):
            import_module(library)
    if is_starting(project.state / "prefect") and not has_store(project.home):
        from wavelens.tracking.store import open_store

        open_store(project.home)
    gc.freeze()  # or all of that would be searched for garbage


def _run_for(owner: psutil.Process, lock: IO[str], telling: int) -> None:
    def complain(error: Exception) -> None:
        known = isinstance(error, USERS_ERRORS)
        print(explain(error) if known else traceback.format_exc(), file=sys.stderr, flush=True)

    def interrupt_when_orphaned() -> None:
        while not gone():
            time.sleep(0.2)
        time.sleep(1)  # an idle runner has left by then
        if not lock.closed:
            os._exit(1)

    def gone() -> bool:
        with suppress(psutil.NoSuchProcess):
            return not owner.is_running() or owner.status() == psutil.STATUS_ZOMBIE
        return True

    project = Project(Path.cwd())
    threading.Thread(target=interrupt_when_orphaned, daemon=True).start()
    with lock, _listening() as listener:
        lock.truncate(0)
        print(owner.pid, listener.getsockname(), end="", file=lock, flush=True)
        os.close(telling)
        with prefect_server(project.state / "prefect"):
            _warm_up(project)
            list(_serve(project, listener, lambda idle_s: gone() or idle_s > IDLE_EXIT_S, complain))
    # Whoever reads DVC's output need not wait while Prefect sends its last logs.
    for stream in sys.stdout, sys.stderr:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    collect_garbage_rarely()
    _owner, _lock, _telling = map(int, sys.argv[1:])
    with suppress(KeyboardInterrupt):
        _run_for(psutil.Process(_owner), os.fdopen(_lock, "a"), _telling)


def prepare_examples(project: Project, task: Task, lock: IO[Any]) -> None:
    if task.has_data(project):  # a clone may have only the processed data
        reproduce(project, lock, list(task.stages)[-1])
    elif not project.table(task.name).exists():
        raise TooLittleDataError(f"There is nothing to train on. Put {task.needs}.")
