"""Find the model that a command should use."""

from pathlib import Path

import wavelens
from wavelens.errors import NoChampionError, WavelensError
from wavelens.models.storage import StoredModel
from wavelens.project import Project
from wavelens.task import model_name, task_named
from wavelens.tracking.local import (
    BUNDLE,
    USERS_URI,
    export_folder,
    exported_champions,
    has_store,
    noted_champions,
)

BUILTIN = "builtin"


def find_model(project: Project | None, task: str, uri: str | None) -> StoredModel:
    """Load the model at `uri`, a folder, an MLflow URI or "builtin"; or else the champion.

    MLflow is slow to load, so it is imported only once it is needed.
    """
    if uri and uri.lower() == BUILTIN:
        return builtin_model(task)
    if uri and ":/" not in uri:
        return StoredModel.load(bundle if (bundle := Path(uri, BUNDLE)).is_dir() else Path(uri))
    if uri:
        from wavelens.tracking import registry, store

        store.open_store(project.home if project else None)
        return registry.fetch_model(uri)

    if project is None:
        raise NoChampionError("This is not inside a project, so say which model with --model.")
    if version := champion_version(project, task):
        return load_version(project, task, version)
    remedy = f"Put {task_named(task).needs}, and run `dvc repro`"
    raise NoChampionError(f"There is no {model_name(task)} champion yet. {remedy}.")


def champion_version(project: Project, task: str) -> int | None:
    """The champion's version, if there is one. An unchanged store answers without MLflow."""
    if not has_store(project.home):
        return None
    if not USERS_URI and (exported := exported_champions(project.home)) is not None:
        return exported.get(model_name(task))
    from wavelens.tracking.registry import Registry, export_champions

    registry = Registry(project.home, task)
    export_champions(project.home)
    return registry.aliases()["champion"]


def load_version(project: Project, task: str, version: int) -> StoredModel:
    name = model_name(task)
    if not USERS_URI and noted_champions(project.home).get(name) == version:
        return StoredModel.load(export_folder(project.home, name, version))
    from wavelens.tracking.registry import Registry

    return Registry(project.home, task).load(version)


def builtin_model(task: str) -> StoredModel:
    """The one that comes in the task's package."""
    folder = Path(wavelens.__file__).parent / task / BUILTIN
    if not folder.is_dir():
        raise WavelensError(f"There is no built-in {model_name(task)} model.")
    return StoredModel.load(folder)
