"""What is known of a project's own MLflow store without MLflow, which takes seconds to import."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from wavelens.common.files import replacing
from wavelens.tracking.servers import TRACKING

DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
BUNDLE = "artifacts/model"  # within a logged model
USERS_URI = os.environ.get(TRACKING) or None

EXPORTS = Path(".wavelens", "champions")
SQLITE_HEADER_BYTES = 100

Champions = dict[str, int]  # versions, by the name of the model


def has_store(home: Path | None) -> bool:
    return USERS_URI is not None or (home is not None and (home / DATABASE).exists())


def store_stamp(home: Path) -> str:
    """SQLite's header counts the changes to its file, whoever makes them."""
    with (home / DATABASE).open("rb") as database:
        return database.read(SQLITE_HEADER_BYTES).hex()


def remembered(home: Path, name: str, ask: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """An answer from the store, which is asked again only once the store has changed."""
    if USERS_URI:
        return ask()
    note, stamp = home / EXPORTS / f"{name}.json", store_stamp(home)
    with suppress(OSError, ValueError, KeyError):
        return dict(json.loads(note.read_bytes())[stamp])
    answer = ask()
    with suppress(OSError), replacing(note) as scratch:  # the project may be read-only
        scratch.write_text(json.dumps({stamp: answer}))
    return answer


def export_folder(home: Path, name: str, version: int) -> Path:
    return home / EXPORTS / name / str(version)


def note_exports(home: Path, stamp: str, champions: Champions) -> None:
    with replacing(home / EXPORTS / "current.json") as scratch:
        scratch.write_text(json.dumps({stamp: champions}))


def exported_champions(home: Path) -> Champions | None:
    """The champions' versions as last noted; None if the store has changed since."""
    return _noted(home).get(store_stamp(home))


def noted_champions(home: Path) -> Champions:
    return next(iter(_noted(home).values()), {})


def _noted(home: Path) -> dict[str, Champions]:
    try:
        return dict(json.loads((home / EXPORTS / "current.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}
