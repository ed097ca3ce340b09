"""Commands that keep a project running: retraining, tuning, and the aliases."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from wavelens.common.locks import locked
from wavelens.errors import WavelensError
from wavelens.project import BUSY, Project
from wavelens.task import Task, task_named, tasks

from ..server import prefect_server

if TYPE_CHECKING:
    from wavelens.tracking.registry import Registry

app = typer.Typer()

TaskName = Annotated[
    str | None, Option(help="wave-height or internal-waves. By default, the first that has data.")
]


@app.command()
def retrain() -> None:
    """Take in what has arrived in data/inbox, and retrain if enough is new."""
    from wavelens.settings import Params
    from wavelens.unattended.state import is_idle

    project = Project.require()
    params = Params.load(project.params)
    if not params.retrain.urls_in_use and params.retention.days is None and is_idle(project):
        print("Nothing new.")  # and so no reason to wait for a Prefect server
        return
    with prefect_server(project.state / "prefect"):
        from ..retraining import retrain

        print(retrain(str(project.root), by_hand=True))


@app.command()
def schedule() -> None:
    """Retrain on the cron in params.yaml, until interrupted."""
    from wavelens.settings import Params

    project = Project.require()
    params = Params.load(project.params)
    with locked(project.schedule_lock, wait=False) as lock:
        if lock is None:
            raise WavelensError("`wavelens schedule` is already running for this project.")
        with prefect_server(project.state / "prefect"):
            from ..retraining import serve

            first = f"{params.retrain.next_run():%Y-%m-%d %H:%M}"
            print(f"Retraining on {params.retrain.cron!r}, first at {first} UTC.", flush=True)
            serve(project, params)


@app.command()
def accept(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="By default, all.")
    ] = None,
) -> None:
    """Take in buoy files that are held as suspect."""
    from wavelens.settings import Params
    from wavelens.unattended import intake

    project = Project.require()
    with locked(project.run_lock, note=BUSY):
        print(intake.accept(project, Params.load(project.params), files or []))


@app.command()
def promote(
    version: Annotated[int | None, Argument(help="By default, the challenger.")] = None,
    task: TaskName = None,
) -> None:
    """Make a version the champion."""
    registry = _registry(task)
    print(f"Version {registry.promote(version)} is now the champion of {registry.name}.")


@app.command()
def rollback(task: TaskName = None) -> None:
    """Bring back the previous champion."""
    registry = _registry(task)
    print(f"Version {registry.roll_back()} is the champion of {registry.name} again.")


@app.command()
def ui(browser: Annotated[bool, Option(help="Open them in the browser.")] = True) -> None:
    """Serve the MLflow, Prefect and Optuna dashboards of this project."""
    from ..dashboards import show_dashboards

    show_dashboards(Project.require(), browser)


def chosen_task(project: Project, given: str | None) -> Task:
    if given:
        return task_named(given)
    known = list(tasks().values())
    at_hand = (
        each for each in known if each.has_data(project) or project.table(each.name).exists()
    )
    return next(at_hand, known[0])


def _registry(task: str | None) -> "Registry":
    from wavelens.tracking.registry import Registry

    project = Project.require()
    return Registry(project.home, chosen_task(project, task).name)
