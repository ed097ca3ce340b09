"""The heavy parts that are installed only on request."""

import shlex
import sys
from importlib.util import find_spec

from wavelens.errors import WavelensError

MODULES = {
    "dask": "prefect_dask",
    "s3": "dvc_s3",
    "postgres": "psycopg",
    "dashboards": "optuna_dashboard",
    "rivals": "segmentation_models_pytorch",
}


def require_extra(extra: str, user: str) -> None:
    if not find_spec(MODULES[extra]):
        # This environment's pip: another would look for wavelens itself on an index.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"wavelens[{extra}]"])
        raise WavelensError(f"{user} needs an extra. Install it: {command}")
