"""Find the model that a command should use."""

from pathlib import Path

import wavelens
from wavelens.errors import NoChampionError, WavelensError
from wavelens.models.storage import StoredModel
from wavelens.pipeline.tasks import TASKS
from wavelens.project import Project, model_name
from wavelens.tracking.local import BUNDLE, USERS_URI, champion_folder
from wavelens.tracking.servers import ARTIFACTS, server_url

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
    if USERS_URI or server_url(ARTIFACTS):
        from wavelens.tracking.registry import Registry

        models = Registry(project.home, task)
        if champion := models.alias("champion"):
            return models.load(champion)
    elif folder := champion_folder(project.home, model_name(task)):
        return StoredModel.load(folder)
    remedy = f"Put {TASKS[task].needs}, and run `dvc repro`"
    raise NoChampionError(f"There is no {model_name(task)} champion yet. {remedy}.")


def builtin_model(task: str) -> StoredModel:
    """The one that comes in the task's package."""
    folder = Path(wavelens.__file__).parent / task / BUILTIN
    if not folder.is_dir():
        raise WavelensError(f"There is no built-in {model_name(task)} model.")
    return StoredModel.load(folder)
