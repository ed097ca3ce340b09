"""Real instrument files, which are not part of the repository."""

from pathlib import Path

import pytest


def real_data(pattern):
    found = sorted((Path(__file__).parents[2] / "shared" / "data").glob(pattern))
    if not found:
        pytest.skip(f"the real file {pattern} is not beside this checkout")
    return found[0]
