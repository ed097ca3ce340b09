"""Each tutorial's commands run, and their output ends as the page shows, but for its numbers.

With WAVELENS_REWRITE_TUTORIALS set, the pages get the present output.
"""

import os
import re
from pathlib import Path

import pytest
from sites import Site

TUTORIALS = sorted(Path(__file__).parents[1].glob("docs/tutorial-*.md"))
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def outline(line):
    return re.sub(r"-?[\da-f.]*\d[\da-f.]*(e-\d+)?", "0", line).split()


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_does_what_it_shows(page, server, tmp_path):
    site, rewriting = Site(tmp_path), "WAVELENS_REWRITE_TUTORIALS" in os.environ

    def run(step):
        command, shown = step[1], step[2].splitlines()
        if command.startswith("cd "):
            site.root /= command.removeprefix("cd ")
            return step[0]
        lines = site.run("sh", "-c", command).splitlines()
        ending = lines[len(lines) - len(shown) :]
        assert rewriting or list(map(outline, ending)) == list(map(outline, shown))
        return "".join(f"{line.rstrip()}\n" for line in [f"$ {command}", *ending])

    text, steps = STEP.subn(run, page.read_text())
    assert steps > 4
    if rewriting:
        page.write_text(text)
