"""The retraining flow: take in what has arrived, and run the pipeline if that is called for."""

import sqlite3
import tempfile
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from wavelens.errors import DiskFullError, TooLittleDataError, WavelensError
from wavelens.locks import locked
from wavelens.pipeline.history import snapshot
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.unattended.download import download_labels
from wavelens.unattended.inbox import require_disk, waiting_files
from wavelens.unattended.recovery import recover
from wavelens.unattended.state import State, inputs_digest, now

from . import runs
from .children import BUSY, Children


@flow(name="retrain", persist_result=False)
def retrain(project: str = ".", by_hand: bool = False) -> Any:
    """`project` is its folder. If another run is under way, a tick skips; by hand, we wait."""
    site = Project(Path(project).absolute())

    def work() -> str:
        if not site.params.exists():
            raise WavelensError(f"{site.root} is not a project. Give its folder as `project`.")
        site.stamp_version()
        with locked(site.run_lock, wait=by_hand, note=BUSY) as lock:
            if lock is None:
                return "Skipped: another run is under way."
            return _recorded(site, Children(site, lock, runs.under_this_run()), by_hand)

    return runs.summarised("retrain", work)


def serve(project: Project, params: Params) -> None:
    # Prefect's runner wants /tmp/runner_storage, which belongs to the machine's first user of it.
    (scratch := project.state / "tmp").mkdir(exist_ok=True)
    tempfile.tempdir = str(scratch)
    retrain.serve(
        project.tag,
        schedule=Cron(params.retrain.cron, timezone="UTC"),
        parameters={"project": str(project.root)},
        limit=2,  # the second skips at once, instead of queueing behind a long first
        print_starting_message=False,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def _recorded(project: Project, children: Children, by_hand: bool) -> str:
    """Run, and leave the outcome in the state. One left at "running" was killed."""

    def record(outcome: str, message: str = "") -> str:
        state = State.load(project)
        state.outcome, state.message, state.time = outcome, message, now()
        state.save(project)
        if message and not by_hand:
            print(f"{state.time} {outcome}: {message}", flush=True)
        return message

    unclean = State.load(project).outcome in ("running", "failed")
    if unclean:
        recover(project)
        runs.close_abandoned_runs(project)
    runs.claim_this_run(project)
    record("running")
    try:
        return record("done", _run(project, children))
    except TooLittleDataError as error:
        return record("waiting", f"Waiting for more data. {error}")
    except (WavelensError, OSError, sqlite3.OperationalError) as error:
        record("paused" if isinstance(error, DiskFullError) else "failed", str(error))
        raise


def _run(project: Project, children: Children) -> str:
    params = Params.load(project.params)
    children.timeout_min = params.retrain.timeout_min
    require_disk(project, params.retrain)

    state = State.load(project)
    notes = download_labels(project, params.retrain.label_urls, state)
    edited = inputs_digest(project) != state.inputs
    if edited and not state.due and not project.is_reproduced():
        state.require_run("data/raw or params.yaml changed since the pipeline last ran")
    state.save(project)
    if edited or waiting_files(project):
        children.stage("ingest")
    elif not state.due:
        return "\n".join([*notes, "Nothing new."])

    due = State.load(project).due
    if not due:
        return "\n".join([*notes, "Not retrained: too little is new."])
    require_disk(project, params.retrain)
    try:
        children.dvc("repro", "--keep-going")
    except TooLittleDataError:
        _settle(project)  # trying again is no use until more arrives
        raise
    if State.load(project).unpredicted:
        children.stage("publish")
    _settle(project)
    return "\n".join([*notes, f"Ran the pipeline, because {' and '.join(due)}."])


def _settle(project: Project) -> None:
    snapshot(project, "Run the pipeline")
    state = State.load(project)
    state.due = []
    state.save(project)
