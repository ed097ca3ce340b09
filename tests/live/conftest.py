import pytest
from sites import new_site
from stations import Station


@pytest.fixture(scope="session")
def empty_site(tmp_path_factory):
    return new_site(tmp_path_factory.mktemp("empty"))


@pytest.fixture
def station(empty_site, tmp_path):
    """With no buoy and no champion."""
    return Station(empty_site.copy(tmp_path))
