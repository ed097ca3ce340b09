"""The retraining flow: take in what has arrived, and run the pipeline if that is called for."""

import faulthandler
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import IO, Any

from prefect import flow
from prefect.schedules import Cron
from prefect.states import Failed
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.timeout import timeout

from wavelens.common.locks import locked
from wavelens.errors import DiskFullError, TooLittleDataError, WavelensError
from wavelens.pipeline.history import snapshot
from wavelens.pipeline.recovery import recover
from wavelens.project import BUSY, Project
from wavelens.settings import Params
from wavelens.task import tasks
from wavelens.unattended import intake
from wavelens.unattended.alarms import review_unless_watched
from wavelens.unattended.download import DownloadError, download
from wavelens.unattended.inbox import require_disk, waiting_files
from wavelens.unattended.state import State, inputs_digest, now

from . import USERS_ERRORS, runs
from .cluster import on_cluster
from .runner import reproduce
from .runs import conclude, log, show_table, step

GRACE_S = 60  # after the time limit, for a library's call that cannot be interrupted


@flow(name="retrain", persist_result=False)
def retrain(project: str = ".", by_hand: bool = False) -> Any:
    """Take in what has arrived in the folder `project`, and run the pipeline if that is due.

    If another run is under way, a scheduled call skips its turn and one `by_hand` waits.
    """
    site = Project(Path(project).absolute())
    try:
        if not site.params.exists():
            raise WavelensError(f"{site.root} is not a project. Give its folder as `project`.")
        site.bring_up_to_date()
        with locked(site.run_lock, wait=by_hand, note=BUSY) as lock, chdir(site.root):
            if lock is None:
                return conclude("Skipped: another run is under way.")
            return conclude(_recorded(site, lock, by_hand))
    except WavelensError as error:
        return Failed(message=str(error), data=error)


def _tick(project: Project, lock: IO[Any]) -> str:
    params = Params.load(project.params)
    with _time_limit(params.retrain.timeout_min):
        if params.retention.days is not None:  # first, since it may end a pause
            remove_old_recordings(project, params, params.retention.days)
        require_disk(project, params.retrain)
        notes = download_all(project, params.retrain.urls_in_use)
        if notice_edits(project) or waiting_files(project):
            with on_cluster(project, params.cluster.dask_address):
                print(take_in(project, params), flush=True)
                publish(project, params)
        elif not State.load(project).due:
            return "\n".join([*notes, "Nothing new."])

        if not (due := State.load(project).due):
            return "\n".join([*notes, "Not retrained: too little is new."])
        require_disk(project, params.retrain)
        try:
            reproduce(project, lock, "--keep-going")
        except TooLittleDataError:
            settle(project)  # trying again is no use until more arrives
            raise
        publish(project, params)  # what came before there was a champion
        settle(project)
        return "\n".join([*notes, f"Ran the pipeline, because {' and '.join(due)}."])


def _may_pass(_task: object, _run: object, state: Any) -> bool:
    return (
        isinstance(error := state.result(raise_on_failure=False), DownloadError) and error.passing
    )


download_labels = step(download).with_options(
    retries=2, retry_delay_seconds=[1, 3], retry_condition_fn=_may_pass
)


def download_all(project: Project, urls: tuple[str, ...]) -> list[str]:
    """Fetch each URL into the inbox. Returns the failures, which stop nothing."""
    state, failures = State.load(project), []
    for url in urls:
        try:
            download_labels(project, url, state)
        except DownloadError as error:
            failures.append(str(error))
    state.save(project)
    return failures


@step
def notice_edits(project: Project) -> bool:
    """Whether someone has changed the raw data or the settings by hand."""
    state = State.load(project)
    edited = inputs_digest(project) != state.inputs
    if edited and not state.due and not project.is_reproduced():
        state.require_run("data/raw or params.yaml changed since the pipeline last ran")
        state.save(project)
    log(f"data/raw and params.yaml {'have changed' if edited else 'are as they were'}.")
    return edited


@step
def take_in(project: Project, params: Params) -> intake.Intake:
    log(taken := intake.ingest(project, params))
    show_table("intake", [{"files": kind, "count": count} for kind, count in taken.counts.items()])
    return taken


@step
def publish(project: Project, params: Params) -> int:
    """Apply each task's champion to what has arrived. Returns the number of new rows."""
    state = State.load(project)
    rows = sum(task.publish(project, params, state) for task in tasks().values())
    state.save(project)
    log(message := f"Predicted {rows} recordings into {project.series.relative_to(project.root)}.")
    if rows:
        print(message, flush=True)
    return rows


@step
def remove_old_recordings(project: Project, params: Params, days: float) -> None:
    from wavelens.unattended.radar_site import RadarSite
    from wavelens.unattended.retention import prune

    log(message := (pruning := prune(RadarSite(project, params), days)).describe(done=True))
    if pruning.files:
        print(message, flush=True)


@step
def settle(project: Project) -> None:
    log(f"Commit {snapshot(project, 'Run the pipeline')} holds this run's data and settings.")
    state = State.load(project)
    state.due = []
    state.save(project)


def _recorded(project: Project, lock: IO[Any], by_hand: bool) -> str:
    """Run, and leave the outcome in the state. One left at "running" was killed."""

    def record(outcome: str, message: str = "") -> str:
        state = State.load(project)
        state.outcome, state.message, state.time = outcome, message, now()
        state.save(project)
        if outcome != "running":
            review_unless_watched(project)
        if message and not by_hand:
            print(f"{state.time} {outcome}: {message}", flush=True)
        return message

    if State.load(project).outcome in ("running", "failed"):
        recover(project)
        runs.close_abandoned_runs(project)
    runs.claim_this_run(project)
    record("running")
    try:
        return record("done", _tick(project, lock))
    except TooLittleDataError as error:
        return record("waiting", f"Waiting for more data. {error}")
    except USERS_ERRORS as error:
        record("paused" if isinstance(error, DiskFullError) else "failed", str(error))
        raise


@contextmanager
def _time_limit(minutes: float) -> Iterator[None]:
    class TooLongError(TimeoutError):
        pass

    faulthandler.dump_traceback_later(60 * minutes + GRACE_S, exit=True, file=sys.__stderr__ or 2)
    try:
        with timeout(60 * minutes, TooLongError):
            yield
    except TooLongError:
        message = f"The run timed out after {minutes:g} minutes (retrain.timeout_min)."
        raise WavelensError(message) from None
    finally:
        faulthandler.cancel_dump_traceback_later()


def serve(project: Project, params: Params) -> None:
    """Run `retrain` on the project's schedule, until interrupted."""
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
