"""Find the model that a command should use."""

from pathlib import Path

from wavelens.errors import WavelensError
from wavelens.models.storage import CARD, StoredModel
from wavelens.project import Project


def find_model(project: Project | None, task: str, uri: str | None) -> StoredModel:
    """`uri` is a folder or an MLflow URI; without it, the project's champion."""
    if uri and ":/" not in uri:
        cards = [*Path(uri).glob(CARD), *Path(uri).glob(f"artifacts/model/{CARD}")]
        return StoredModel.load(cards[0].parent if cards else Path(uri))

    from wavelens.tracking import registry, store  # MLflow is slow to load

    home = project.home if project else None
    if uri:
        store.open_store(home)
        return registry.fetch_model(uri)
    if home is None:
        raise WavelensError("This is not inside a project, so say which model with --model.")
    if store.has_store(home):
        models = registry.Registry(home, task)
        if champion := models.alias("champion"):
            return models.load(champion)
    raise WavelensError(f"There is no {task} champion yet. Train one with `dvc repro`.")
