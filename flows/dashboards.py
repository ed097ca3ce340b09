"""MLflow's, Prefect's and Optuna's dashboards for one project, on loopback."""

import os
import socket
import sys
import time
import webbrowser
from contextlib import ExitStack
from pathlib import Path

import httpx

from wavelens.errors import WavelensError
from wavelens.project import Project
from wavelens.tracking import store
from wavelens.tracking.studies import JOURNAL

from .server import prefect_server
from .tether import tethered

HOST = "127.0.0.1"
START_TIMEOUT_S = 120


def show_dashboards(project: Project, browser: bool) -> None:
    """Until interrupted."""
    store.open_store(project.home)
    (project.home / JOURNAL).touch()
    scripts = Path(sys.executable).parent
    commands = {
        "Optuna": (
            8080,
            [str(scripts / "optuna-dashboard"), JOURNAL, "--storage-class", "JournalFileStorage"],
        )
    }
    urls = {}
    if (store.USERS_URI or "").startswith("http"):
        urls["MLflow"] = str(store.USERS_URI)
    else:
        uri = store.USERS_URI or f"sqlite:///{project.home / store.DATABASE}"
        commands["MLflow"] = (
            5000,
            [
                str(scripts / "mlflow"),
                "server",
                "--backend-store-uri",
                uri,
                "--workers",
                "1",
                "--no-serve-artifacts",
            ],
        )

    log_path = project.state / "dashboards.log"
    with prefect_server(project.state / "prefect"), log_path.open("w") as log, ExitStack() as stack:
        environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        servers = []
        for name, (usual_port, command) in commands.items():
            port = _free_port(usual_port)
            address = ["--host", HOST, "--port", str(port)]
            servers.append(
                stack.enter_context(
                    tethered(
                        [*command, *address],
                        cwd=project.home,
                        env=environment,
                        stdout=log,
                        stderr=log,
                    )
                )
            )
            urls[name] = f"http://{HOST}:{port}"
        urls["Prefect"] = os.environ.get("PREFECT_UI_URL") or os.environ[
            "PREFECT_API_URL"
        ].removesuffix("/api")

        def require_running() -> None:
            if any(server.poll() is not None for server in servers):
                raise WavelensError(f"A dashboard stopped; {log_path} says why.")

        for name, url in sorted(urls.items()):
            while url.startswith(f"http://{HOST}") and not _answers(url):
                require_running()
                time.sleep(0.3)
            password = os.environ.get("PREFECT_API_AUTH_STRING") if name == "Prefect" else None
            print(f"{name}: {url}" + (f" (password {password})" if password else ""), flush=True)
            if browser:
                webbrowser.open(url)
        print("Press Ctrl-C to stop.", flush=True)
        while True:
            require_running()
            time.sleep(1)


def _free_port(usual: int) -> int:
    try:
        listener = socket.create_server((HOST, usual))
    except OSError:
        listener = socket.create_server((HOST, 0))
    with listener:
        return int(listener.getsockname()[1])


def _answers(url: str) -> bool:
    try:
        httpx.get(url, trust_env=False)
    except httpx.TransportError:
        return False
    return True
