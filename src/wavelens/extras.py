"""The heavy parts that are installed only on request."""

from importlib.util import find_spec

from wavelens.errors import WavelensError

MODULES = {
    "dask": "prefect_dask",
    "s3": "dvc_s3",
    "postgres": "psycopg",
    "dashboards": "optuna_dashboard",
}


def require_extra(extra: str, user: str) -> None:
    if not find_spec(MODULES[extra]):
        raise WavelensError(f"{user} needs an extra. Install it: pip install 'wavelens[{extra}]'")
