"""Find the model that a command should use."""

from pathlib import Path

import wavelens
from wavelens.errors import NoChampionError, WavelensError
from wavelens.models.storage import StoredModel
from wavelens.project import Project
from wavelens.task import model_name, task_named
from wavelens.tracking.local import BUNDLE, USERS_URI, export_folder, exported_champions, has_store

BUILTIN = "builtin"


def find_model(project: Project | None, task: str, uri: str | None) -> StoredModel:
    """`uri` is a folder, an MLflow URI or "builtin"; without it, the project's champion.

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
    if has_store(project.home) and (champion := _champion(project, task)):
        return champion
    remedy = f"Put {task_named(task).needs}, and run `dvc repro`"
    raise NoChampionError(f"There is no {model_name(task)} champion yet. {remedy}.")


def _champion(project: Project, task: str) -> StoredModel | None:
    name, exported = model_name(task), None if USERS_URI else exported_champions(project.home)
    if exported is not None:
        version = exported.get(name)
        return StoredModel.load(export_folder(project.home, name, version)) if version else None
    from wavelens.tracking.registry import Registry, export_champions

    models = Registry(project.home, task)
    export_champions(project.home)
    return models.load(version) if (version := models.aliases()["champion"]) else None


def builtin_model(task: str) -> StoredModel:
    """The one that comes in the task's package."""
    folder = Path(wavelens.__file__).parent / task / BUILTIN
    if not folder.is_dir():
        raise WavelensError(f"There is no built-in {model_name(task)} model.")
    return StoredModel.load(folder)
