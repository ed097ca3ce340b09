from dataclasses import replace

import numpy as np
import pytest
from sar_files import arcs, speckle, write_tiff

from wavelens.cache import Cache
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.settings import PRESETS
from wavelens.internal_waves.train import train


@pytest.fixture(scope="session")
def raw_sar(tmp_path_factory):
    """Plain images of obvious crests; every fourth is empty."""
    folder = tmp_path_factory.mktemp("sar")
    for number in range(24):
        waves = arcs((128, 128), 37 * number, [-20, 4, 24]) & bool(number % 4)
        pixels = np.roll(speckle(waves.shape), 7 * number, (0, 1)) * (1 + 0.6 * waves)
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
    small = {"crop_px": 64, "batch_size": 4, "look_alike_share": 0, "depths": (0, 1, 0, 0)}
    return replace(PRESETS["default"], epochs=1, crops_per_epoch=600, **small)


@pytest.fixture(scope="session")
def model(scenes, store, quick):
    stored, _ = train(scenes, store, quick, None)
    stored.card["simulated"] = True
    return stored
