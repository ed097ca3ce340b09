"""Which models are compared. Each is written as `model`, or `model:setting=value:setting=value`."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from wavelens.errors import WavelensError
from wavelens.internal_waves.settings import DECODERS
from wavelens.settings import Params
from wavelens.training.recipe import Recipe

BACKBONES = ("densenet161", "dpn131", "resnet101", "resnet152", "seresnext101_32x4d", "vgg19_bn")
FINE_TUNED_VIT = "swhformer1:learning_rate=0.0001"

# The papers' tables: each one's task and rows. All start from the task's `paper` preset.
SETS = {
    "spt-table-1": ("wave_height", ["spt", FINE_TUNED_VIT, "swhformer2", "3d-vgg", "npt", "spct"]),
    "spt-table-2": ("wave_height", ["spt:epochs=1", "3d-vgg:epochs=1", "swhformer2:epochs=1"]),
    "spt-table-3": (
        "wave_height",
        [
            "spt",
            "spt:features=[omega,power]",
            "spt:features=[kx,ky,omega]",
            "spt:attention=offset",
            "spt:qk_norm=false",
            "spt:points=256:heads=4:width=64:blocks=1",
            "spt:points=1024:heads=16:width=256:blocks=4",
        ],
    ),
    "smla-table-1": (
        "internal_waves",
        ["smla", "mtu2net", *(f"{d}:backbone={b}" for d in DECODERS for b in BACKBONES)],
    ),
    "smla-table-2": (
        "internal_waves",
        ["smla", "smla:fas=false", "smla:ssm_la=false", "smla:fas=false:ssm_la=false"],
    ),
}


def named_set(name: str) -> tuple[str, list[str]]:
    if name.lower() not in SETS:
        raise WavelensError(f"The set must be one of {', '.join(SETS)}, not {name!r}.")
    return SETS[name.lower()]


def listed(models: str) -> list[str]:
    """Split at the commas that are not inside a list."""
    return [name.strip() for name in re.split(r",(?![^\[]*\])", models) if name.strip()]


def contenders(
    names: Sequence[str], params: Params, task: str, changes: Sequence[str], shrink: int
) -> dict[str, Recipe]:
    """The settings of each: the project's, then `changes`, then its own. No two are the same."""
    found: dict[str, Recipe] = {}
    for name in names:
        model, *own = name.split(":")
        present, given = asdict(params.of(task)), _parsed([*changes, *own])
        if model.lower() != present.get("model") and present.get("start_from"):
            present["start_from"] = None
        section = ({} if "preset" in given else present) | given | {"model": model}
        settings = params.replaced(task, section).of(task)
        if shrink > 1:
            settings, name = settings.shrunk(shrink), re.sub(r":backbone=\w+$", "", name)
        if settings not in found.values():
            found[name] = settings
    if not found:
        raise WavelensError("--models names no model.")
    return found


def _parsed(changes: Sequence[str]) -> dict[str, Any]:
    settings = {}
    for change in changes:
        key, equals, value = change.partition("=")
        try:
            if not equals:
                raise YAMLError
            settings[key.strip()] = YAML(typ="safe", pure=True).load(value)
        except YAMLError as error:
            raise WavelensError(f"{change!r} is not a setting such as epochs=10.") from error
    return settings
