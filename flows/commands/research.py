"""Commands that try other models and settings on a project's data."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from wavelens.common.locks import locked
from wavelens.errors import WavelensError
from wavelens.project import BUSY, Project

from ..server import prefect_server
from .operate import TaskName, chosen_task

app = typer.Typer()


@app.command()
def tune(
    task: TaskName = None,
    trials: Annotated[int | None, Option(help="In all, counting those of a resumed study.")] = None,
    minutes: Annotated[float | None, Option(help="Start no trial after this long.")] = None,
    workers: Annotated[int | None, Option(help="Trials at a time.")] = None,
    prune: Annotated[bool | None, Option(help="Stop trials that start badly.")] = None,
    apply: Annotated[
        bool, Option("--apply", help="Write the winner into params.yaml, if its gain is clear.")
    ] = False,
) -> None:
    """Search a model's settings with Optuna."""
    from wavelens.settings import Params

    project = Project.require()
    given = {
        "trials": trials or (10**6 if minutes else trials),
        "minutes": minutes,
        "workers": workers,
        "prune": prune,
    }
    params = Params.load(project.params, {f"tune.{key}": value for key, value in given.items()})
    with locked(project.run_lock, note=BUSY) as lock, prefect_server(project.state / "prefect"):
        from ..tuning import run_study

        assert lock is not None
        print(run_study(project, params, chosen_task(project, task), lock, apply))


@app.command()
def compare(
    task: TaskName = None,
    models: Annotated[
        str | None,
        Option(help="Such as spt,law,spt:width=64. Differences are from the first."),
    ] = None,
    paper_set: Annotated[
        str | None, Option("--set", help="A paper's table, such as spt-table-1 or smla-table-2.")
    ] = None,
    out: Annotated[Path, Option(metavar="F.csv", help="F.html is written too.")] = Path(
        "comparison.csv"
    ),
    seeds: Annotated[int, Option(min=1, help="Trainings of each model.")] = 3,
    minutes: Annotated[
        float | None, Option(min=0.001, help="Train each network for this long, not for epochs.")
    ] = None,
    change: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A setting for all the models.")
    ] = None,
    shrink: Annotated[int, Option(min=1, help="Divide the networks' sizes, for a trial.")] = 1,
    also: Annotated[
        Path | None, Option(metavar="DIR", help="Score on this second project's data too.")
    ] = None,
) -> None:
    """Train and score several models on the project's data. Fails if any of them does."""
    from wavelens.comparison.contenders import contenders, listed, named_set
    from wavelens.settings import Params

    project, changes = Project.require(), change or []
    if out.suffix.lower() != ".csv":
        raise WavelensError("--out must end in .csv.")
    if paper_set and (models or task):
        raise WavelensError("--set names its own task and models.")
    second = Project.find(also) if also and also.is_dir() else None
    if also and (second is None or second == project):
        raise WavelensError(f"{also} is not another wavelens project.")
    names = None if models is None else listed(models)
    if paper_set:
        (task, names), changes = named_set(paper_set), ["preset=paper", *changes]
    params, chosen = Params.load(project.params), chosen_task(project, task)
    names = list(chosen.usual_models) if names is None else names
    settings = contenders(names, params, chosen.name, changes, shrink)
    with locked(project.run_lock, note=BUSY) as lock, prefect_server(project.state / "prefect"):
        from wavelens.comparison.jobs import Plan

        from ..comparing import run_comparison

        assert lock is not None
        plan = Plan(settings, seeds, minutes, second)
        table = run_comparison(project, params, chosen, lock, plan, out.absolute())

    shown = table.set_index("model").filter(regex="^(error|difference)").dropna(how="all")
    print(shown.rename(columns={"error": chosen.error}).to_string(na_rep="", float_format="%.3f"))
    failed = table.dropna(subset="failure")
    for row in failed.itertuples():
        print(f"{row.model} failed: {row.failure}", file=sys.stderr)
    mark = ["The data is simulated."] if table.simulated.any() else []
    print(f"Wrote {out} and {out.with_suffix('.html')}.", *mark, *chosen.caveats(project))
    raise typer.Exit(1 if len(failed) else 0)
