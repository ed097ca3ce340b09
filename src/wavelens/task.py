"""What a task is, and which there are. The pipeline, the inbox and the registry know no more."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from wavelens.common.files import list_files
from wavelens.errors import Fault, WavelensError

if TYPE_CHECKING:
    import pandas as pd
    from pandera.pandas import DataFrameSchema

    from wavelens.evaluation.promotion import Measure, Scores
    from wavelens.evaluation.report import Section
    from wavelens.models.storage import StoredModel
    from wavelens.project import Project
    from wavelens.settings import Params
    from wavelens.training.loop import Callbacks, Epoch
    from wavelens.training.recipe import Recipe
    from wavelens.unattended.inbox import Delivery
    from wavelens.unattended.state import State

OWN = {
    "wave_height": "wavelens.tasks.wave_height:WaveHeight",
    "internal_waves": "wavelens.tasks.internal_waves:InternalWaves",
}
ENTRY_POINTS = "wavelens.tasks"  # where other packages name theirs

Answer = Callable[[list[Path]], tuple["pd.DataFrame", list[Fault]]]


class Task(ABC):
    """A kind of data and its model. Every command loads every task, so methods import late."""

    name: ClassVar[str]  # of its section in params.yaml, and of its folders of outputs
    presets: ClassVar[Mapping[str, Recipe]]
    error: ClassVar[str]  # what its validation error is
    usual_models: ClassVar[tuple[str, ...]] = ()  # which `compare` takes when it is given none

    # In data/raw and data/inbox. Without a file in the first, the task has no data.
    folders: ClassVar[tuple[str, ...]]
    editable: ClassVar[tuple[str, ...]] = ()  # those whose files people change in place
    needs: ClassVar[str]  # what a user must put where
    # Its own stages of dvc.yaml, in order, and their flows. The last one writes its examples.
    stages: ClassVar[Mapping[str, str]]

    # As an MLflow model: its columns with their types, and the packages that it needs.
    outputs: ClassVar[Mapping[str, str]]
    requirements: ClassVar[tuple[str, ...]] = ()

    def has_data(self, project: Project) -> bool:
        return bool(list_files([project.raw / self.folders[0]], missing_ok=True))

    def examples(self, project: Project) -> pd.DataFrame:
        """A row for each, with its `split`."""
        import pandas as pd

        from wavelens.common.table_check import checked

        return checked(self.schema(), pd.read_parquet(project.table(self.name)))

    def take_in(self, delivery: Delivery, params: Params, state: State) -> None:
        """Keep or set aside its files in the inbox, and say in `state` if a run is called for."""
        project = delivery.project
        for file in delivery.files(*self.folders):
            delivery.keep(file, project.raw / file.relative_to(project.inbox), f"{self.name} files")
            state.require_run(f"{self.name} has new files")

    def publish(self, project: Project, params: Params, state: State) -> int:
        """Apply the champion to what has arrived. Returns how many rows that gave."""
        return 0

    def stale_after_hours(self, params: Params) -> dict[str, float]:
        """For each folder that expects deliveries, the hours of silence that make it stale."""
        return {}

    def comparison_scores(
        self, model: StoredModel, project: Project, picture: Path | None, whole: bool = False
    ) -> tuple[dict[str, float], Measure]:
        """The columns and the error for `compare`, on the test split or on the `whole` data."""
        return {}, self.score(model, project).error

    def caveats(self, project: Project) -> list[str]:
        """What a reader must know of any score on the project's test split."""
        return []

    @abstractmethod
    def schema(self) -> DataFrameSchema:
        """The pandera schema of the task's examples."""

    @abstractmethod
    def train(
        self, project: Project, settings: Any, callbacks: Callbacks
    ) -> tuple[StoredModel, list[Epoch]]:
        """The card holds `settings`, `simulated` and `data_hash`."""

    @abstractmethod
    def evaluate(
        self, model: StoredModel, project: Project, folder: Path
    ) -> tuple[dict[str, float], list[Section]]:
        """The test split's metrics, and the report's sections. Figures go into `folder`."""

    @abstractmethod
    def score(self, model: StoredModel, project: Project) -> Scores:
        """Errors on the test examples that the model can take and has not learnt from."""

    @abstractmethod
    def summarise(self, metrics: dict[str, float]) -> str:
        """The metrics in a few lines. It must not import PyTorch, because `status` calls it."""

    @abstractmethod
    def one_inference(self, model: StoredModel) -> Callable[[], object]:
        """What runs the model on one typical input, so that its cost can be measured."""

    @abstractmethod
    def serve(self, model: StoredModel) -> Answer:
        """What turns files into a table of `outputs`."""


@cache
def tasks() -> dict[str, Task]:
    others = {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
    return {name: resolve_name(place)() for name, place in (OWN | others).items()}


def task_named(name: str) -> Task:
    """The task with this name, as params.yaml or the registry spells it."""
    if task := tasks().get(name.replace("-", "_")):
        return task
    raise WavelensError(f"The task must be {' or '.join(map(model_name, tasks()))}, not {name}.")


def data_folders() -> list[str]:
    return [folder for task in tasks().values() for folder in task.folders]


def model_name(task: str) -> str:
    """What the registry and the command line call a task of params.yaml."""
    return task.replace("_", "-")
