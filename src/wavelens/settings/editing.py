"""Write settings into params.yaml, keeping its comments and its order."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from wavelens.files import replacing


def write_settings(path: Path, section: str, settings: dict[str, Any]) -> None:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 200
    # Left to itself, it writes null as nothing at all.
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    document = yaml.load(path)
    for name, value in settings.items():
        if isinstance(value, list):
            value = CommentedSeq(value)
            value.fa.set_flow_style()
        document.setdefault(section, {})[name] = value
    with replacing(path) as scratch:
        yaml.dump(document, scratch)
