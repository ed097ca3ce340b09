"""Sea state from radar."""

import os

__version__ = "0.2.0"

# The libraries below report usage unless told not to before they are imported.
for _name, _off in {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}.items():
    os.environ.setdefault(_name, _off)

# PyTorch's idle threads spin for milliseconds. Beside any other busy program they starve each
# other, and training runs twenty times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
