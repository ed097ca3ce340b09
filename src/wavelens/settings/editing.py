"""Write settings into params.yaml."""

from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedSeq

from wavelens.project.layout import edited


def write_settings(path: Path, section: str, settings: dict[str, Any]) -> None:
    with edited(path) as document:
        for name, value in settings.items():
            if isinstance(value, list):
                value = CommentedSeq(value)
                value.fa.set_flow_style()
            document.setdefault(section, {})[name] = value
