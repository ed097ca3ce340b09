"""The tuning flow."""

from typing import IO, Any

from prefect import tags

from wavelens.pipeline import tuning
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.settings.editing import write_settings
from wavelens.settings.sections import TuneSettings
from wavelens.task import Task, task_named
from wavelens.training.recipe import Recipe

from .cluster import on_cluster
from .runner import prepare_examples
from .runs import close_abandoned_runs, conclude, log, stage, step


def run_study(project: Project, params: Params, task: Task, lock: IO[Any], apply: bool) -> str:
    close_abandoned_runs(project)
    prepare_examples(project, task, lock)
    with tags(project.tag), on_cluster(project, params.cluster.dask_address):
        named = tune.with_options(flow_run_name=f"tune {task.name}")
        return named(project, task.name, params.of(task.name), params.tune, apply)


@stage
def tune(project: Project, task: str, settings: Recipe, study: TuneSettings, apply: bool) -> str:
    """Search the task's settings, on validation data alone."""
    summary, best = search(project, task, settings, study)
    if not best:
        return conclude(f"{summary}\nThat is no clear gain, so params.yaml stays as it is.")
    if not apply:
        return conclude(f"{summary}\nAdd --apply to write it into params.yaml.")
    apply_settings(project, task, best)
    return conclude(f"{summary}\nIt is now in params.yaml; `dvc repro` trains and registers it.")


@step
def search(
    project: Project, task: str, settings: Recipe, study: TuneSettings
) -> tuple[str, dict[str, Any]]:
    log(f"Up to {study.trials} trials, each a nested MLflow run.")
    params = Params.load(project.params).model_copy(update={"tune": study, task: settings})
    return tuning.tune(project, params, task_named(task))


@step
def apply_settings(project: Project, task: str, best: dict[str, Any]) -> None:
    write_settings(project.params, task, best)
    log(f"Wrote {best} into params.yaml.")
