"""Networks from a user's own file or package.

A stored model holds only a name. What that name imports is up to `own_models` in params.yaml, so
a model from a stranger can import nothing.
"""

import json
import os
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from runpy import run_path
from typing import Any

from wavelens.errors import WavelensError

VARIABLE = "WAVELENS_OWN_MODELS"  # JSON. It reaches workers, and can be set for a model server.


def declare(places: Mapping[str, str], folder: Path) -> None:
    """Say where each own model's class is: `file.py:Class` in `folder`, or `module:Class`."""
    if places:
        absolute = {
            name.lower(): str(folder.absolute() / place) if ".py:" in place else place
            for name, place in places.items()
        }
        os.environ[VARIABLE] = json.dumps(_declared() | absolute)


def own_network(name: str, *arguments: object) -> Any:
    """Import the class that was declared under this name, and build it."""
    if not (place := _declared().get(name)):
        raise WavelensError(
            f"The model {name} is not one of wavelens's. If you trust its code, say where that is "
            f"under own_models in params.yaml, as in `{name}: my_models.py:MyModel`."
        )
    try:
        return _imported(place)(*arguments)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise WavelensError(f"own_models.{name}: {place} cannot be built ({cause}).") from error


def source_of(name: str) -> bytes:
    """The content of an own model's file, or nothing for any other model."""
    module = _declared().get(name, "").rpartition(":")[0]
    if module and not module.endswith(".py"):
        module = getattr(find_spec(module), "origin", "")
    return Path(module).read_bytes() if Path(module).is_file() else b""


def _declared() -> dict[str, str]:
    return dict(json.loads(os.environ.get(VARIABLE) or "{}"))


@cache
def _imported(place: str) -> Any:
    module, _, attribute = place.rpartition(":")
    return run_path(module)[attribute] if module.endswith(".py") else resolve_name(place)
