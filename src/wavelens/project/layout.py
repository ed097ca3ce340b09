"""Bring the dvc.yaml and params.yaml of an earlier release up to date, keeping all edits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from wavelens.common.files import replacing
from wavelens.errors import WavelensError

TEMPLATE = Path(__file__).parents[1] / "template"

# What the stages of layout 1, up to release 0.1.1, lack.
SHARDS = "data/processed/shards"
ADDITIONS: dict[str, dict[str, list[Any]]] = {
    "validate": {"params": ["match", "split"]},
    "extract": {"outs": [{f"{SHARDS}/wave_height": {"persist": True}}]},
    "match": {"deps": [f"{SHARDS}/wave_height"]},
    "pair": {
        "params": ["internal_waves.pixel_size_m", "internal_waves.test_scenes"],
        "outs": [{f"{SHARDS}/internal_waves": {"persist": True}}],
    },
    "train": {"deps": [f"{SHARDS}/${{item}}"]},
    "evaluate": {"deps": [f"{SHARDS}/${{item}}", "reports/${item}/training.csv"]},
    "register": {
        "deps": [
            "data/processed/${item}",
            f"{SHARDS}/${{item}}",
            "reports/${item}/training.csv",
            "reports/${item}/test",
        ]
    },
}
RETIRED = ("coarse_factor", "look_alike_share", "repeat_share")  # settings of internal_waves


def migrate(root: Path) -> None:
    """Add what later releases need to both files. It can be run again after an interruption."""
    with edited(root / "dvc.yaml") as pipeline:
        for name, stage in pipeline.get("stages", {}).items():
            for key, entries in ADDITIONS.get(name, {}).items():
                listed = stage.get("do", stage).setdefault(key, [])
                for entry in (entry for entry in entries if entry not in listed):
                    # An output goes first: after the last comes the comment on the next stage.
                    listed.insert(0 if key == "outs" else len(listed), entry)
    with edited(root / "params.yaml") as params:
        if "linear_law" in (section := params.get("wave_height") or {}):
            section["calibrated"] = section.pop("linear_law")
        for name in RETIRED:
            (params.get("internal_waves") or {}).pop(name, None)
        for name, defaults in _yaml().load(TEMPLATE / "params.yaml").items():
            if params.get(name) is None:
                params[name] = defaults
            elif isinstance(params[name], CommentedMap):
                _add_missing(params[name], defaults)


def _add_missing(section: CommentedMap, defaults: CommentedMap) -> None:
    """`dvc exp run --set-param` can change only a setting that the file names."""
    for place, (key, value) in enumerate(defaults.items()):
        if key not in section:
            # Never last, or it would follow the comment that opens the next section.
            section.insert(min(place, max(len(section) - 1, 0)), key, value)


@contextmanager
def edited(path: Path) -> Iterator[CommentedMap]:
    """A YAML file's content, which is written back with its comments and in its order."""
    try:
        document = _yaml().load(path) or CommentedMap()
    except YAMLError as error:
        raise WavelensError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(document, CommentedMap):
        raise WavelensError(f"{path} must hold named sections.")
    yield document
    with replacing(path) as scratch:
        _yaml().dump(document, scratch)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 200
    yaml.indent(mapping=2, sequence=4, offset=2)
    # Left to itself, it writes null as nothing at all.
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml
