"""Each stage of dvc.yaml as a Prefect flow."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from wavelens.cache import file_stamp
from wavelens.errors import TooLittleDataError, WavelensError
from wavelens.files import list_files
from wavelens.pipeline.tasks import TASKS, has_data
from wavelens.project import Project

from .cluster import on_cluster
from .server import prefect_server


@dataclass(frozen=True)
class Stage:
    outputs: tuple[str, ...] = ()  # as in dvc.yaml
    task: str | None = None  # of a stage that serves only one
    raw: tuple[str, ...] = ()  # the folders of data/raw that it reads
    module: str = "wavelens.pipeline.stages.{name}"  # with a function of that name


STAGES = {
    "validate": Stage(
        ("data/processed/recordings", "data/processed/labels", "reports/validate"),
        "wave_height",
        raw=("radar", "buoy"),
    ),
    "extract": Stage(("data/processed/sequences", "reports/extract"), "wave_height"),
    "match": Stage(("data/processed/wave_height", "reports/match"), "wave_height"),
    "pair": Stage(("data/processed/internal_waves", "reports/pair"), "internal_waves", ("sar",)),
    "train": Stage(("models/{task}", "reports/{task}/training.csv")),
    "evaluate": Stage(("reports/{task}/test", "reports/{task}/metrics.json")),
    "register": Stage(("reports/{task}/registration.json", "reports/{task}/report.html")),
    # The steps of retraining that come before and after the pipeline.
    "ingest": Stage(module="wavelens.unattended.intake"),
    "publish": Stage(module="wavelens.unattended.intake"),
}
EMPTY_FILES = {
    ".json": "{}\n",
    ".csv": "epoch,loss,validation_error\n",
    ".html": "<!doctype html><title>No data</title><p>This task has no data.\n",
    ".txt": "This task has no data.\n",
}


def run_stage(project: Project, name: str, task: str | None) -> str:
    stage = STAGES[name]
    arguments = (task,) if task else ()
    task = task or stage.task
    outputs = [project.root / output.format(task=task) for output in stage.outputs]
    for output in outputs:
        (output.parent if output.suffix else output).mkdir(parents=True, exist_ok=True)
    if stage.raw:
        project.unlink_editable_files()  # which `dvc repro` has just linked, if any changed
    if task and not has_data(project, task):
        if not any(has_data(project, other) for other in TASKS):
            raise TooLittleDataError(
                "There is nothing to train on. Put recordings in data/raw/radar, or images and "
                "their masks in data/raw/sar, or run `wavelens simulate`."
            )
        for output in outputs:
            file = output if output.suffix else output / "no-data.txt"  # DVC warns of empty folders
            file.write_text(EMPTY_FILES[file.suffix])
        return f"No {task} data: nothing to do."

    def work() -> str:
        from wavelens.settings import Params

        inputs = [project.params, *(project.raw / folder for folder in stage.raw)]
        before = _stamps(inputs)
        function = getattr(import_module(stage.module.format(name=name)), name)
        params = Params.load(project.params)
        with on_cluster(project, params.cluster.dask_address):
            summary: str = function(project, params, *arguments)
        # DVC hashes a stage's inputs afterwards, and would take this output for theirs.
        if outputs and _stamps(inputs) != before:
            raise WavelensError(f"The inputs of {name} changed while it ran. Run it again.")
        return summary

    with prefect_server(project.state / "prefect"):
        from .runs import run_as_flow

        return run_as_flow(project, name, f"{name} {task or ''}".strip(), work)


def _stamps(inputs: list[Path]) -> dict[Path, str]:
    return {file: file_stamp(file) for file in list_files(inputs, missing_ok=True) if file.exists()}
