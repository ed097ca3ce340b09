"""What a task must supply to go through the shared stages."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from wavelens import __version__
from wavelens.cache import Cache
from wavelens.files import list_files
from wavelens.models.storage import StoredModel
from wavelens.project import Project

if TYPE_CHECKING:
    from wavelens.evaluation.promotion import Scores
    from wavelens.evaluation.report import Section
    from wavelens.settings import Params
    from wavelens.training.loop import Epoch, Watch


class Origin(NamedTuple):
    raw: str  # the folder of data/raw that the task cannot do without
    dataset_stage: str  # the stage that writes its examples
    needs: str  # what a user must put where


TASKS = {
    "wave_height": Origin("radar", "match", "radar and buoy files in data/raw"),
    "internal_waves": Origin(
        "sar/masks", "pair", "images and masks in data/raw/sar (`wavelens simulate sar` does)"
    ),
}


class Task(Protocol):
    """Each task is a module of this package with these functions."""

    ERROR: str  # what its validation error is

    def train(
        self, project: Project, params: "Params", watch: "Watch"
    ) -> "tuple[StoredModel, list[Epoch]]":
        """The card holds `simulated` and `data_hash`."""

    def evaluate(
        self, model: StoredModel, project: Project, params: "Params", folder: Path
    ) -> "tuple[dict[str, float], list[Section]]":
        """The test split's metrics, and the report's sections. Figures go into `folder`."""

    def score(self, model: StoredModel, project: Project, params: "Params") -> "Scores":
        """Errors on the test examples that the model can take and has not learnt from."""

    def latency_ms(self, model: StoredModel) -> float:
        """How long the network takes for one input."""


def load_task(name: str) -> Task:
    task: Task = import_module(f"{__name__}.{name}")
    return task


def summarise(task: str, metrics: dict[str, float]) -> str:
    """In a few lines, by the task's own report, which needs no PyTorch."""
    return str(import_module(f"wavelens.{task}.report").summarise(metrics))


def train_task(
    project: Project, params: "Params", name: str, watch: "Watch"
) -> "tuple[StoredModel, list[Epoch]]":
    model, history = load_task(name).train(project, params, watch)
    model.card.update(task=name, wavelens=__version__)
    return model, history


def has_data(project: Project, task: str) -> bool:
    return bool(list_files([project.raw / TASKS[task].raw], missing_ok=True))


def examples_digest(project: Project, task: str) -> str:
    return Cache(project.cache).digest(list_files([project.processed(task)]))
