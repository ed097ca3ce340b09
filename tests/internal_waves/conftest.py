from dataclasses import replace

import numpy as np
import pytest
from sar_files import arcs, speckle, write_tiff

from wavelens.cache import Cache
from wavelens.internal_waves.builtin import load_builtin
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.settings import PRESETS


@pytest.fixture(scope="session")
def raw_sar(tmp_path_factory):
    """Plain images of obvious crests; every fourth is empty."""
    folder = tmp_path_factory.mktemp("sar")
    for number in range(24):
        waves = arcs((128, 128), 37 * number, [-20 - number, 4, 20 + number]) & bool(number % 4)
        pixels = speckle(waves.shape, seed=number) * (1 + 0.6 * waves)
        write_tiff(folder / "images" / f"scene_{number}.tif", pixels.astype(np.uint16))
        write_tiff(folder / "masks" / f"scene_{number}.tif", waves.astype(np.uint8))
    return folder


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
    return replace(PRESETS["default"], epochs=1, crops_per_epoch=600, simulated_share=0, **small)


@pytest.fixture(scope="session")
def model():
    return load_builtin()
