"""The tuning flow."""

from typing import IO, Any

from wavelens.errors import TooLittleDataError
from wavelens.pipeline.tasks import TASKS, has_data
from wavelens.pipeline.tuning import tune
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.settings.editing import write_settings

from . import runs
from .children import Children
from .cluster import on_cluster


def run_study(project: Project, params: Params, task: str, lock: IO[Any], apply: bool) -> str:
    def work() -> str:
        if not has_data(project, task):
            raise TooLittleDataError(f"There is nothing in data/raw/{TASKS[task].raw} to tune on.")
        Children(project, lock, runs.under_this_run()).dvc(
            "repro", "--quiet", TASKS[task].dataset_stage
        )
        with on_cluster(project, params.cluster.dask_address):
            summary, best = tune(project, params, task)
        if not apply:
            return f"{summary}\nAdd --apply to write it into params.yaml."
        write_settings(project.params, task, best)
        return f"{summary}\nIt is now in params.yaml; `dvc repro` trains and registers it."

    runs.close_abandoned_runs(project)
    return runs.run_as_flow(project, "tune", f"tune {task}", work)
