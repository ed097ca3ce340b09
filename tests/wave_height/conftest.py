import numpy as np
import pytest
from heights import STRANGER, fitted, labelled, strangers_sequences, usable

from wavelens.wave_height.builtin import load_builtin
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.uncalibrated import UncalibratedModel


@pytest.fixture(scope="session")
def recordings():
    """Forty of two zones, from 1 to 4 m."""
    return [labelled(hs, number, (1, 2)) for number, hs in enumerate(np.linspace(1, 4, 40))]


@pytest.fixture(scope="session")
def model(recordings):
    return fitted([each for each in recordings if each.block % 4])


@pytest.fixture(scope="session")
def stranger_labels():
    return usable(strangers_sequences(30, seed=1))


@pytest.fixture(scope="session")
def stranger_sequences():
    return list(strangers_sequences(60, seed=2))


@pytest.fixture(scope="session")
def stranger_fresh(stranger_sequences):
    return usable(stranger_sequences)


@pytest.fixture(scope="session")
def stranger_model(stranger_labels):
    return fitted(stranger_labels, PRESETS["default"], STRANGER.station)


@pytest.fixture(scope="session")
def builtin():
    return UncalibratedModel(load_builtin(), STRANGER.antenna_height_m)
