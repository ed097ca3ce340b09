"""Work as Prefect flow runs, linked under one another across processes."""

import logging
import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any
from uuid import UUID

from prefect import Flow, Task, get_client
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.filters import FlowRunFilter
from prefect.flow_engine import run_flow
from prefect.runtime import flow_run
from prefect.states import Crashed, Failed, Pending

from wavelens.errors import WavelensError
from wavelens.project import Project

PARENT = "WAVELENS_PARENT_RUN"
# Not in the flow itself, which is sent along with every task to a cluster.
_WORK: ContextVar[Callable[[], Any]] = ContextVar("work")

# These warn whenever they still have something to send at exit, and then send it.
for _sender in ("EventsWorker", "APILogWorker"):
    logging.getLogger(_sender).setLevel(logging.ERROR)


def summarised(name: str, work: Callable[[], str]) -> Any:
    """A flow's body: the summary becomes an artifact, and a user's error a failed state."""
    try:
        summary = work()
    except WavelensError as error:
        return Failed(message=str(error), data=error)
    # Summaries hold file names, which must not end the code block.
    create_markdown_artifact(f"```\n{summary.replace('`', chr(39))}\n```", key=f"{name}-summary")
    return summary


def _do_work() -> Any:
    return _WORK.get()()


def run_as_flow(project: Project, name: str, run_name: str, work: Callable[[], str]) -> str:
    _WORK.set(partial(summarised, name, work))
    stage = Flow(_do_work, name=name, flow_run_name=run_name, persist_result=False)
    with get_client(sync_client=True) as client:
        link = None
        if parent := os.environ.get(PARENT):
            # Prefect hangs a subflow from a task run that stands for it in the parent.
            stand_in = Task(work, name=run_name)
            link = client.create_task_run(stand_in, UUID(parent), run_name, state=Pending()).id
        run = client.create_flow_run(stage, run_name, tags=[project.tag], parent_task_run_id=link)
    return str(run_flow(stage, run))


def under_this_run() -> dict[str, str]:
    """The environment in which a process's flows become subflows of the current one."""
    return {PARENT: str(flow_run.id)}


def close_abandoned_runs(project: Project) -> None:
    """Mark as crashed the project's runs that a kill left running."""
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
