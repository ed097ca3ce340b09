"""Commands that act on a project."""

import json
from pathlib import Path
from typing import Annotated

import typer

from wavelens.project import Project

app = typer.Typer()


@app.command()
def init(directory: Annotated[Path, typer.Argument(metavar="DIR", help="Its folder.")]) -> None:
    """Make a new, empty site project."""
    from wavelens.pipeline.scaffold import create_project

    project = create_project(directory)
    print(
        f"The project is in {project.root}. Put radar files in data/raw/radar and buoy files in "
        "data/raw/buoy, or run `wavelens simulate radar` or `sar`. Then run `dvc repro`."
    )


@app.command()
def check() -> None:
    """List what is wrong with the raw data, and how to mend it."""
    from wavelens.pipeline import check as checking
    from wavelens.settings import Params

    project = Project.require()
    findings = checking.check(project, Params.load(project.params))
    print(findings)
    raise typer.Exit(1 if findings.need_mending else 0)


@app.command()
def status(as_json: Annotated[bool, typer.Option("--json", help="As JSON.")] = False) -> None:
    """Show the data, champions, drift and runs. Fails on stale data, low disk or a failed run."""
    from wavelens.settings import Params
    from wavelens.unattended.status import describe_status, read_status

    project = Project.require()
    found = read_status(project, Params.load(project.params))
    print(json.dumps(found, indent=2) if as_json else describe_status(found))
    raise typer.Exit(1 if found["problems"] else 0)


@app.command(hidden=True)
def stage(name: str, task: Annotated[str | None, typer.Argument()] = None) -> None:
    """Run one stage of dvc.yaml."""
    from ..runner import hand_over

    raise typer.Exit(0 if hand_over(Project.require(), name, task) else 1)
