"""The manual against the product."""

import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

from wavelens.flows.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r'(?:\]\(|src=")(?!https:)([^)"]+)', page.read_text()):
        name, _, anchor = target.partition("#")
        linked = page.parent / name if name else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)


@each_page
def test_commands_and_their_options_exist(page):
    for line in re.findall(r"(?:^|`|^\$ )wavelens ([^`#&\n]+)", page.read_text(), re.MULTILINE):
        command, words = typer.main.get_command(app), shlex.split(line)
        while hasattr(command, "commands") and words:
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known


def test_the_architecture_names_every_package_and_the_wheel_holds_it():
    folders = [file.parent.relative_to(ROOT / "src") for file in ROOT.glob("src/**/__init__.py")]
    page = (ROOT / "docs/architecture.md").read_text()
    assert [folder for folder in folders if f"{folder.name}/" not in page] == []
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert {".".join(folder.parts) for folder in folders} <= set(listed)


def test_the_reference_is_what_the_code_gives():
    for name, text in runpy.run_path(ROOT / "docs/make_reference.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run `make reference`"
