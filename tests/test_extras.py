import sys

import pytest

from wavelens.errors import WavelensError
from wavelens.tracking.servers import STUDIES, server_url


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setenv(STUDIES, "postgresql://me@db/optuna")
    assert server_url(STUDIES) == "postgresql+psycopg://me@db/optuna"
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(WavelensError, match=r"pip install 'wavelens\[postgres\]'"):
        server_url(STUDIES)
