from dataclasses import replace

import pytest

from wavelens.cache import Cache
from wavelens.internal_waves.builtin import load_builtin
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.settings import PRESETS


@pytest.fixture(scope="session")
def store(raw_sar, tmp_path_factory):
    return SceneStore(raw_sar, tmp_path_factory.mktemp("shards"))


@pytest.fixture(scope="session")
def scenes(store):
    return store.update(75, Cache())[0]


@pytest.fixture(scope="session")
def quick():
    """A small network of another shape than the built-in one, so it starts from nothing."""
    small = {"crop_px": 64, "batch_size": 4, "width": 16, "depths": (0, 1, 0, 0)}
    return replace(PRESETS["default"], epochs=2, crops_per_epoch=600, simulated_share=0, **small)


@pytest.fixture(scope="session")
def model():
    return load_builtin()
