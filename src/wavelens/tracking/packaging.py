"""A stored model as an MLflow model that needs nothing but its requirements."""

import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

import wavelens
from wavelens.models.storage import read_card
from wavelens.task import tasks

PACKAGE = Path(wavelens.__file__).parent
REQUIREMENTS = (
    "mlflow numpy pandas scipy torch safetensors threadpoolctl rich pillow msgspec xxhash"
)
OUTPUTS = {name: task.outputs for name, task in tasks().items()}


def log_model(folder: Path) -> str:
    """Log to the active run, with this package's source as the preprocessing. Returns its URI."""
    card = read_card(folder)
    outputs = Schema([ColSpec(kind, name) for name, kind in OUTPUTS[card["task"]].items()])
    names = [*REQUIREMENTS.split(), *tasks()[card["task"]].requirements]
    # A local version such as +cpu is on no package index.
    pins = [f"{name}=={version(name).partition('+')[0]}" for name in names]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # An example would be a path on this machine, which no other could open.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        bundle = shutil.copytree(folder, Path(scratch, "model"))
        logged = mlflow.pyfunc.log_model(
            name="model",
            python_model=str(PACKAGE / "tracking" / "served.py"),
            artifacts={"model": str(bundle)},
            code_paths=[str(PACKAGE)],
            signature=ModelSignature(Schema([ColSpec("string", "path")]), outputs),
            pip_requirements=pins,
            metadata={key: card[key] for key in ("task", "simulated", "data_hash", "wavelens")},
        )
    return str(logged.model_uri)
