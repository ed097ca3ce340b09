"""Commands that act on a project."""

from pathlib import Path
from typing import Annotated

import typer

from wavelens.project import Project

app = typer.Typer()


@app.command()
def init(directory: Path) -> None:
    """Make a new, empty site project."""
    project = Project.create(directory)
    print(
        f"The project is in {project.root}. Put radar files in data/raw/radar and buoy files in "
        "data/raw/buoy, or run `wavelens simulate radar`. Then run `dvc repro`."
    )


@app.command()
def check() -> None:
    """List what is wrong with the raw data, and how to mend it."""
    from wavelens.pipeline import prepare
    from wavelens.pipeline.faults import from_root
    from wavelens.settings import Params

    project = Project.require()
    faults = from_root(prepare.check(project, Params.load(project.params)), project)
    for fault in faults:
        print(fault)
    print(f"Faults found: {len(faults)}.")
    raise typer.Exit(1 if faults else 0)


@app.command()
def status() -> None:
    """Show the champions and how they score."""
    from wavelens.pipeline.task import TASKS, load_task
    from wavelens.tracking.registry import Registry

    project = Project.require()
    for task in TASKS:
        registry = Registry(project.home, task)
        if champion := registry.alias("champion"):
            print(registry.name, champion, registry.decision(champion))
            print(load_task(task).summarise(registry.metrics(champion)))


@app.command(hidden=True)
def stage(name: str, task: Annotated[str | None, typer.Argument()] = None) -> None:
    """Run one stage of dvc.yaml."""
    from ..stages import run_stage

    print(run_stage(Project.require(), name, task))
