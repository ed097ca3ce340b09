"""Each stage of dvc.yaml as a Prefect flow."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from wavelens.cache import file_stamp
from wavelens.errors import WavelensError
from wavelens.files import list_files
from wavelens.pipeline.task import has_data
from wavelens.project import Project

from .server import prefect_server


@dataclass(frozen=True)
class Stage:
    module: str  # of wavelens.pipeline, with a function named like the stage
    outputs: tuple[str, ...]  # as in dvc.yaml
    task: str | None = None  # of a stage that serves only one
    raw: tuple[str, ...] = ()  # the folders of data/raw that it reads


STAGES = {
    "validate": Stage(
        "prepare",
        ("data/processed/recordings", "data/processed/labels", "reports/validate"),
        "wave_height",
        ("radar", "buoy"),
    ),
    "extract": Stage("prepare", ("data/processed/points", "reports/extract"), "wave_height"),
    "match": Stage("prepare", ("data/processed/wave_height", "reports/match"), "wave_height"),
    "train": Stage("stages", ("models/{task}", "reports/{task}/training.csv")),
    "evaluate": Stage("stages", ("reports/{task}/test", "reports/{task}/metrics.json")),
    "register": Stage("stages", ("reports/{task}/registration.json",)),
}
EMPTY_FILES = {".json": "{}\n", ".csv": "epoch,loss,validation_error\n"}


def run_stage(project: Project, name: str, task: str | None) -> str:
    stage = STAGES[name]
    arguments = () if stage.task else (task,)
    task = stage.task or task
    assert task is not None
    outputs = [project.root / output.format(task=task) for output in stage.outputs]
    for output in outputs:
        (output.parent if output.suffix else output).mkdir(parents=True, exist_ok=True)
    if not has_data(project, task):
        for output in outputs:
            if output.suffix:
                output.write_text(EMPTY_FILES[output.suffix])
        return f"No {task} data: nothing to do."

    def work() -> str:
        from wavelens.settings import Params

        inputs = [project.params, *(project.raw / folder for folder in stage.raw)]
        before = _stamps(inputs)
        function = getattr(import_module(f"wavelens.pipeline.{stage.module}"), name)
        summary: str = function(project, Params.load(project.params), *arguments)
        # DVC hashes the inputs afterwards, and would take this output for theirs.
        if _stamps(inputs) != before:
            raise WavelensError(f"The inputs of {name} changed while it ran. Run it again.")
        return summary

    with prefect_server(project.state / "prefect"):
        return as_flow(name, f"{name} {task}", work)


def as_flow(name: str, run_name: str, work: Callable[[], str]) -> str:
    """Run `work` as a flow, with its summary as an artifact."""
    from prefect import flow
    from prefect.artifacts import create_markdown_artifact
    from prefect.states import Failed

    @flow(name=name, flow_run_name=run_name, persist_result=False)
    def run() -> object:
        try:
            summary = work()
        except WavelensError as error:
            return Failed(message=str(error), data=error)
        create_markdown_artifact(
            f"```\n{summary.replace('`', chr(39))}\n```", key=f"{name}-summary"
        )
        return summary

    return str(run())


def _stamps(inputs: list[Path]) -> dict[Path, str]:
    return {file: file_stamp(file) for file in list_files(inputs, missing_ok=True) if file.exists()}
