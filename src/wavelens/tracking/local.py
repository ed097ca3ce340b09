"""A project's own MLflow store, read without MLflow, which takes seconds to import."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from wavelens.tracking.servers import TRACKING

DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
BUNDLE = "artifacts/model"  # within a logged model
USERS_URI = os.environ.get(TRACKING) or None

CHAMPION = """
SELECT storage_location FROM model_versions JOIN registered_model_aliases USING (name, version)
WHERE name = ? AND alias = 'champion'
"""


def has_store(home: Path | None) -> bool:
    return USERS_URI is not None or (home is not None and (home / DATABASE).exists())


def champion_folder(home: Path, name: str) -> Path | None:
    """Of the project's own store, wherever the project has been moved to."""
    if not (home / DATABASE).exists():
        return None
    with closing(sqlite3.connect(home / DATABASE, timeout=60)) as database:
        row = database.execute(CHAMPION, (name,)).fetchone()
    return row and home / ARTIFACTS / unquote(row[0].rpartition(f"/{ARTIFACTS}/")[2]) / BUNDLE
