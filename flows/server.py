"""One Prefect server per project, started on demand and shared by the stages of a run.

`dvc repro` has no process that could own a server, so the first stage starts one that leaves by
itself. Users hold a shared lock; the server exits once it has had that lock to itself for a while.
The locks are the operating system's, so a killed process never leaves one behind.
"""

import fcntl
import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wavelens.common.locks import try_lock

from . import collect_garbage_rarely

IDLE_EXIT_S = 30
READY = "ready"


@contextmanager
def prefect_server(folder: Path) -> Iterator[None]:
    """Point Prefect, which must not be imported yet, at PREFECT_API_URL or the project's server."""
    # Logs are for Prefect's pages. The terminal gets each flow's summary and its faults.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # A command's tasks on a cluster belong to no flow, and each would warn of it.
    os.environ.setdefault("PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW", "ignore")
    if os.environ.get("PREFECT_API_URL"):
        yield
        return
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    os.environ["PREFECT_HOME"] = str(folder)
    with (folder / "users.lock").open("a") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        with (
            (folder / "start.lock").open("a") as starting,
            (folder / "alive.lock").open("a") as alive,
        ):
            fcntl.flock(starting, fcntl.LOCK_EX)
            if try_lock(alive):
                _start(folder, alive)
            os.environ.update(json.loads((folder / "address.json").read_bytes()))
        yield


def is_starting(folder: Path) -> bool:
    """Whether the project's own server has been started, and does not answer yet."""
    address, ready = folder / "address.json", folder / READY
    if os.environ.get("PREFECT_HOME") != str(folder):
        return False
    return not ready.exists() or ready.stat().st_mtime < address.stat().st_mtime


def _start(folder: Path, alive: IO[Any]) -> None:
    """The socket listens at once, so clients simply queue until the server is ready."""
    if not (folder / READY).exists():
        print("Setting up Prefect for this project, which happens once.", file=sys.stderr)
    password = f"wavelens:{secrets.token_urlsafe()}"  # any web page can reach a loopback port
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        (folder / "server.log").open("w") as log,
    ):
        address = {
            "PREFECT_API_URL": f"http://127.0.0.1:{listener.getsockname()[1]}/api",
            "PREFECT_API_AUTH_STRING": password,
        }
        (folder / "address.json").write_text(json.dumps(address))
        settings = {
            "PREFECT_SERVER_API_AUTH_STRING": password,
            "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
            "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",  # after 90 days
            "PREFECT_UI_API_URL": "/api",
            "PREFECT_UI_STATIC_DIRECTORY": str(folder / "ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        }
        subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=folder,
            env=os.environ | address | settings,
            pass_fds=(listener.fileno(), alive.fileno()),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _serve(listener: socket.socket) -> None:
    if not Path(READY).exists():  # a database whose creation was cut short never opens again
        for remains in Path().glob("prefect.db*"):
            remains.unlink()

    collect_garbage_rarely()
    import uvicorn
    from prefect.server.api.server import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(final=True), log_level="warning"))

    users = Path("users.lock").open("a")  # noqa: SIM115  (held until the process ends)

    def leave_when_idle() -> None:
        while not server.started:
            time.sleep(0.05)
        Path(READY).touch()
        idle_s = 0
        while idle_s < IDLE_EXIT_S:
            fcntl.flock(users, fcntl.LOCK_UN)
            time.sleep(1)
            idle_s = idle_s + 1 if try_lock(users) else 0
        server.should_exit = True  # with the lock, so that a newcomer waits and starts afresh

    threading.Thread(target=leave_when_idle, daemon=True).start()
    server.run([listener])


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
