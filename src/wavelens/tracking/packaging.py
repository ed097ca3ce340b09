"""A stored model as an MLflow model that needs nothing but its requirements."""

import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

import wavelens
from wavelens.wave_height.columns import column_names

PACKAGE = Path(wavelens.__file__).parent
COMMON_REQUIREMENTS = "mlflow numpy pandas scipy torch safetensors threadpoolctl rich pillow"
REQUIREMENTS = {
    "wave_height": "netCDF4 pyarrow msgspec xxhash",
    "internal_waves": "rasterio pyproj shapely scikit-image defusedxml roaring-landmask",
}
OUTPUTS = {
    "wave_height": {
        **dict.fromkeys(column_names(per_zone=False), "double"),
        "time": "datetime",
        "quality": "long",
        "reason": "string",
        "zones": "long",
        "simulated": "boolean",
    },
    "internal_waves": {
        "scene": "string",
        "sea_km2": "double",
        "wave_share": "double",
        "packets": "long",
        "crests": "long",
        "simulated": "boolean",
        "crests_geojson": "string",
    },
}


def log_model(folder: Path, card: dict[str, Any]) -> str:
    """Log to the active run, with this package's source as the preprocessing. Returns its URI."""
    task = card["task"]
    outputs = Schema([ColSpec(kind, name) for name, kind in OUTPUTS[task].items()])
    names = f"{COMMON_REQUIREMENTS} {REQUIREMENTS[task]}".split()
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
