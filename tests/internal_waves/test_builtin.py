"""The model that comes in the package."""

import numpy as np
import pandas as pd
import pytest
from real_files import real_data
from sar_files import arcs, speckle, write_tiff
from sites import Site

from wavelens.internal_waves.builtin import FOLDER
from wavelens.internal_waves.detector import Detector
from wavelens.internal_waves.pretraining import Budget, pretrain
from wavelens.sar.contrast import local_contrast


def test_it_is_small():
    assert sum(file.stat().st_size for file in FOLDER.glob("*.*")) < 5e6


def test_it_finds_crests_under_swell_that_is_stronger_than_they_are(model):
    waves = arcs((256, 256), 30, [-30, 0, 24, 44])
    y, x = np.indices(waves.shape)
    swell = 1 + 0.15 * np.sin(1.5 * x + 0.5 * y)
    for crests in (waves, 0 * waves):
        pixels = (speckle(waves.shape, looks=100) * swell * (1 + 0.1 * crests)).astype(np.float32)
        mask = Detector.restore(model).detect(local_contrast(pixels, False)).mask
        assert (mask != crests).sum() <= 0.5 * crests.sum()


def test_outside_any_project_the_command_sorts_scenes_by_their_chance_of_waves(tmp_path):
    waves = arcs((200, 240), 0, [0, 24, 44])
    write_tiff(tmp_path / "scenes/2019/calm.tif", speckle(waves.shape))
    write_tiff(tmp_path / "scenes/2020/waves.tif", speckle(waves.shape) * (1 + 0.4 * waves))
    assert "3 crests of 2 scenes" in Site(tmp_path).wavelens("segment", "scenes", "--out", "found")
    calm, with_waves = pd.read_csv(tmp_path / "found/summary.csv").wave_probability
    assert calm < 0.1 < 0.9 < with_waves


def test_it_finds_waves_in_real_pictures(tmp_path):
    Site(tmp_path).wavelens("segment", real_data("sar/real/waves"), "--out", "found")
    assert (pd.read_csv(tmp_path / "found/summary.csv").crests > 0).sum() >= 8


@pytest.mark.slow
def test_its_recipe_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("wavelens.internal_waves.pretraining.VALIDATION_CROPS", 4)
    rebuilt = pretrain(0, Budget(epochs=1, scenes_per_epoch=2, uses=1, batch_size=2), tmp_path)
    assert Detector.restore(rebuilt).detect(np.ones((64, 64), np.float32)).mask.shape == (64, 64)
