"""The model that comes in the package, trained on simulated scenes alone."""

from pathlib import Path

from wavelens.models.storage import StoredModel

FOLDER = Path(__file__).parent


def load_builtin() -> StoredModel:
    return StoredModel.load(FOLDER)
