"""MLflow's, Prefect's and Optuna's dashboards for one project, on loopback."""

import os
import socket
import sys
import time
import webbrowser
from contextlib import ExitStack

import httpx

from wavelens.common.extras import require_extra
from wavelens.errors import WavelensError
from wavelens.project import Project
from wavelens.tracking import dashboard, store
from wavelens.tracking.local import USERS_URI
from wavelens.tracking.servers import TRACKING, server_url, without_password

from .server import prefect_server
from .tether import tethered

HOST = "127.0.0.1"
USUAL_PORTS = {"MLflow": 5000, "Optuna": 8080}


def show_dashboards(project: Project, browser: bool) -> None:
    """Serve the three dashboards until interrupted."""
    require_extra("dashboards", "`wavelens ui`")
    log_path = project.state / "dashboards.log"
    with prefect_server(project.state / "prefect"), log_path.open("w") as log, ExitStack() as stack:
        environment = os.environ | {
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            # Not as an argument, which every user of the machine could read.
            "MLFLOW_BACKEND_STORE_URI": server_url(TRACKING) or store.local_uri(project.home),
        }
        options = {"cwd": project.home, "env": environment, "stdout": log, "stderr": log}
        urls = {"MLflow": without_password(USERS_URI or "")}
        servers = []
        for name, command in _commands(project).items():
            port = _free_port(USUAL_PORTS[name])
            command += ["--host", HOST, "--port", str(port)]
            servers.append(stack.enter_context(tethered(command, **options)))
            urls[name] = f"http://{HOST}:{port}"
        urls["Prefect"] = os.environ["PREFECT_API_URL"].removesuffix("/api")

        def wait(seconds: float) -> None:
            time.sleep(seconds)
            if any(server.poll() is not None for server in servers):
                raise WavelensError(f"A dashboard stopped; {log_path} says why.")

        for name, url in urls.items():
            while url.startswith(f"http://{HOST}") and not _answers(url):
                wait(0.3)
            password = os.environ.get("PREFECT_API_AUTH_STRING") if name == "Prefect" else None
            print(f"{name}: {url}" + (f" (password {password})" if password else ""), flush=True)
            if browser:
                webbrowser.open(url)
        print("Press Ctrl-C to stop.", flush=True)
        while True:
            wait(1)


def _commands(project: Project) -> dict[str, list[str]]:
    store.open_store(project.home)
    commands = {"Optuna": [sys.executable, "-m", dashboard.__name__]}
    if not (USERS_URI or "").startswith("http"):  # or it is served already
        options = "--workers=1", "--no-serve-artifacts"
        commands["MLflow"] = [sys.executable, "-m", "mlflow", "server", *options]
    return commands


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
