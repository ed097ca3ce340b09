"""Run a stage of dvc.yaml as its flow, with the settings that the flow's parameters name."""

import shutil
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

from prefect import tags
from ruamel.yaml import YAML

from wavelens.cache import file_stamp
from wavelens.common.files import list_files
from wavelens.errors import TooLittleDataError, WavelensError
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.task import Task, task_named, tasks

from .cluster import on_cluster

SHARED = {name: f"wavelens.flows.models:{name}" for name in ("train", "evaluate", "register")}
NO_DATA = "no-data.txt"  # in each folder that a task without data owes DVC
EMPTY_FILES = {
    ".json": "{}\n",
    ".csv": "epoch,loss,validation_error\n",
    ".html": "<!doctype html><title>No data</title><p>This task has no data.\n",
}


def run_stage(project: Project, name: str, task_name: str | None) -> str:
    """Run one stage and return its summary. A task with no data leaves empty outputs."""
    task = task_named(task_name) if task_name else _owner(name)
    deps, outputs = _declared(project, name, task)
    for output in outputs:
        (output.parent if output.suffix else output).mkdir(parents=True, exist_ok=True)
    reads_raw = name == next(iter(task.stages))
    if reads_raw:
        project.unlink_editable_files()  # which `dvc repro` has just linked, if any changed
    if not task.has_data(project) if reads_raw else any((dep / NO_DATA).exists() for dep in deps):
        return _leave_empty(project, task, outputs, reads_raw)

    inputs = [project.params, *(project.raw / folder for folder in task.folders if reads_raw)]
    before, params = _stamps(inputs), Params.load(project.params)
    flow = resolve_name({**SHARED, **task.stages}[name])
    given = {"project": project, "task": task.name, "settings": params.of(task.name)}
    arguments = {
        key: given.get(key) or getattr(params, key) for key in signature(flow.fn).parameters
    }
    with tags(project.tag), on_cluster(project, params.cluster.dask_address):
        summary: str = flow.with_options(flow_run_name=f"{name} {task.name}")(**arguments)
    # DVC hashes a stage's inputs afterwards, and would take this output for theirs.
    if _stamps(inputs) != before:
        raise WavelensError(f"The inputs of {name} changed while it ran. Run it again.")
    return summary


def _owner(name: str) -> Task:
    for task in tasks().values():
        if name in task.stages:
            return task
    raise WavelensError(f"No task has a stage {name}.")


def _declared(project: Project, name: str, task: Task) -> tuple[list[Path], list[Path]]:
    """A stage's dependencies and its outputs."""
    stage = YAML(typ="safe").load(project.root / "dvc.yaml")["stages"].get(name, {})
    stage = stage.get("do", stage)

    def paths(*kinds: str) -> list[Path]:
        entries = [entry for kind in kinds for entry in stage.get(kind, [])]
        names = [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries]
        return [project.root / each.replace("${item}", task.name) for each in names]

    return paths("deps"), paths("outs", "metrics")


def _leave_empty(project: Project, task: Task, outputs: list[Path], reads_raw: bool) -> str:
    if reads_raw and not any(other.has_data(project) for other in tasks().values()):
        needs = ", or ".join(other.needs for other in tasks().values())
        raise TooLittleDataError(f"There is nothing to train on. Put {needs}.")
    for output in outputs:
        if not output.suffix:
            shutil.rmtree(output)  # what persists from when there was data
            output.mkdir()
        file = output if output.suffix else output / NO_DATA  # DVC warns of empty folders
        file.write_text(EMPTY_FILES.get(file.suffix, "This task has no data.\n"))
    return f"No {task.name} data: nothing to do."


def _stamps(inputs: list[Path]) -> dict[Path, str]:
    return {file: file_stamp(file) for file in list_files(inputs, missing_ok=True) if file.exists()}
