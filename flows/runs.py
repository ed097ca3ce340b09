"""What the flows share: their kind of task, their logs and artifacts, and their runs."""

import base64
import logging
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from prefect import Flow, Task, artifacts, get_client, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import flow_run
from prefect.states import Crashed

from wavelens.common.files import write_faults
from wavelens.errors import Fault
from wavelens.project import Project

P = ParamSpec("P")
Result = TypeVar("Result")

FAULTS_PRINTED, FAULTS_SHOWN = 10, 500

# These warn whenever they still have something to send at exit, and then send it.
for _sender in ("EventsWorker", "APILogWorker"):
    logging.getLogger(_sender).setLevel(logging.ERROR)


def stage(body: Callable[P, Result]) -> Flow[P, Result]:
    """A flow whose parameters are taken as they are: params.yaml has been checked already."""
    return Flow(body, persist_result=False, validate_parameters=False)


def step(body: Callable[P, Result]) -> Task[P, Result]:
    """A task that Prefect does not cache: DVC decides what reruns."""
    return Task(body, cache_policy=NO_CACHE, persist_result=False)


def log(message: object) -> None:
    get_run_logger().info("%s", message)


def conclude(summary: object) -> str:
    """A flow's last word, as a log line, an artifact and its result."""
    log(summary)
    # Summaries hold file names, which must not end the code block.
    text = str(summary).replace("`", "'")
    artifacts.create_markdown_artifact(f"```\n{text}\n```", key=f"{flow_run.flow_name}-summary")
    return str(summary)


def show_table(key: str, rows: list[dict[str, Any]]) -> None:
    artifacts.create_table_artifact(rows, key=key)


def show_image(key: str, png: Path) -> None:
    """Attach a picture to the run. It is embedded: no browser can fetch the project's files."""
    url = f"data:image/png;base64,{base64.b64encode(png.read_bytes()).decode()}"
    artifacts.create_image_artifact(url, key=key)


@step
def report_faults(project: Project, stage_name: str, faults: list[Fault]) -> None:
    """Tell the user what a stage left out."""
    faults, table = project.from_root(faults), project.report(stage_name) / "faults.csv"
    write_faults(faults, table)
    for fault in faults[:FAULTS_PRINTED]:
        print(fault, file=sys.stderr)
        get_run_logger().warning("%s", fault)
    if (more := len(faults) - FAULTS_PRINTED) > 0:
        print(f"... and {more} more in {table.relative_to(project.root)}", file=sys.stderr)
    log(f"Faults: {len(faults)}.")
    if faults:
        show_table(f"{stage_name}-faults", list(map(asdict, faults[:FAULTS_SHOWN])))


def close_abandoned_runs(project: Project) -> None:
    """Mark as crashed the project's runs that a kill left running. It needs the run lock."""
    ours = {
        "tags": {"all_": [project.tag]},
        "state": {"type": {"any_": ["RUNNING", "PENDING"]}},
    }
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(ours)):
            client.set_flow_run_state(
                run.id, Crashed(message="Its process was killed."), force=True
            )


def claim_this_run(project: Project) -> None:
    with get_client(sync_client=True) as client:
        client.update_flow_run(UUID(str(flow_run.id)), tags=[*flow_run.tags, project.tag])
