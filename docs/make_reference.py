"""Write commands.md and settings.md from the product: `make reference`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import typer

from wavelens.flows.cli import app
from wavelens.project.layout import TEMPLATE
from wavelens.task import tasks

COMMANDS = """# Commands

Each command finds its project from the working directory or a parent. `labels`, `points`, `draw`,
`predict` and `segment` also work outside one. `make reference` writes this page.
"""
SETTINGS = """# Settings

These are the keys of `params.yaml`, where a misspelt one is an error that names it. In
`wave_height` and `internal_waves`, null takes the value of the `preset`.
`make reference` writes this page.
"""
SETTING = re.compile(r"( *)(\w[\w, ]*):(?: ([^#]*?))?(?: +# (.*))?")


def table(*rows: tuple[str, ...]) -> str:
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]) + "\n"


def commands(group, prefix: str = "wavelens") -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        elif not command.hidden:
            yield f"## {prefix} {name}\n\n{command.help}\n"
            if command.params:
                yield table(("Takes", "Default", "Meaning"), *map(option_row, command.params))


def option_row(option) -> tuple[str, ...]:
    spelt = " / ".join(option.opts + option.secondary_opts)
    if option.param_type_name == "argument":
        spelt = option.metavar or spelt.upper()
    elif option.metavar:
        spelt += f" {option.metavar}"
    unset = option.default is None or option.default is False
    default = "required" if option.required else "" if unset else str(option.default)
    return f"`{spelt}`", default, option.help or ""


def settings() -> Iterator[str]:
    sections: dict[str, list[tuple[str, ...]]] = {}
    path: list[str] = []
    for line in (TEMPLATE / "params.yaml").read_text().splitlines():
        if found := SETTING.fullmatch(line):
            indent, key, value, meaning = found.groups("")
            path = [*path[: len(indent) // 2], key]
            if meaning:
                name = ".".join(path[1:]) or key
                values = preset_values(path[0], key) if path[0] in tasks() else [value]
                row = f"`{name}`", *(f"`{each}`" if each else "" for each in values), meaning
                sections.setdefault(path[0], []).append(row)
    for section, rows in sections.items():
        values = [f"`{name}`" for name in tasks()[section].presets] if section in tasks() else []
        yield f"## {section}\n\n{table(('Key', *(values or ['Default']), 'Meaning'), *rows)}"


def preset_values(task: str, key: str) -> list[str]:
    presets = tasks()[task].presets.values()
    return [json.dumps(getattr(preset, key)).replace('"', "") for preset in presets]


def pages() -> dict[str, str]:
    return {
        "commands.md": "\n".join([COMMANDS, *commands(typer.main.get_command(app))]),
        "settings.md": "\n".join([SETTINGS, *settings()]),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text)
