import numpy as np
import pytest
from heights import QUICK, fitted, labelled


@pytest.fixture(scope="session")
def records():
    """Forty recordings of two zones, from 1 to 4 m."""
    heights = enumerate(np.linspace(1, 4, 40))
    return [labelled(hs, number, zone) for number, hs in heights for zone in (2, 1)]


@pytest.fixture(scope="session")
def model(records):
    return fitted([record for record in records if record["block"] % 4], QUICK)
