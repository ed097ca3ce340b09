from functools import partial

import numpy as np
import pytest
from torch import nn

from wavelens.errors import WavelensError
from wavelens.internal_waves import version1
from wavelens.internal_waves.decision import presence, wave_mask
from wavelens.internal_waves.detector import TILING, Detector
from wavelens.models.storage import StoredModel


def pointwise(gain, bias):
    network = nn.Conv2d(1, 1, 1)
    nn.init.constant_(network.weight, gain)
    nn.init.constant_(network.bias, bias)
    return network


def mask_of_format_1(network, coarse_factor, contrast):
    one_pass = partial(version1.TILING.probability, network)
    return version1.wave_mask(version1.two_passes(one_pass, coarse_factor, contrast))


@pytest.mark.parametrize("shape", [(20, 33), (400, 817), (385, 1000)])
def test_tiles_add_up_to_the_whole(shape):
    contrast = np.random.default_rng(0).standard_normal(shape, np.float32)
    contrast[:5] = np.nan
    found = Detector(partial(TILING.probability, pointwise(1, 0))).detect(contrast)
    expected = np.nan_to_num(1 / (1 + np.exp(-contrast)))
    np.testing.assert_allclose(found.probability, expected, atol=1e-5)


@pytest.mark.parametrize(("side", "tile", "count"), [(384, 384, 1), (512, 320, 4), (960, 384, 9)])
def test_tiles_are_no_larger_than_a_scene_needs(side, tile, count):
    shapes = []

    def network(tiles):
        shapes.extend(each.shape[1:] for each in tiles)
        return tiles

    TILING.probability(network, np.ones((side, side), np.float32))
    assert shapes == [(tile, tile)] * count * 2  # both ways up


@pytest.mark.parametrize(("bands", "found"), [(1, False), (4, True)])
def test_format_1_counts_broad_bands_only_as_a_packet(bands, found):
    y, x = np.indices((400, 400))
    on_band = np.any(
        [np.abs(x + y + (x - y) ** 2 / 1500 - 280 - 90 * band) < 14 for band in range(bands)],
        axis=0,
    )
    contrast = (0.1 * on_band).astype(np.float32)
    mask = mask_of_format_1(pointwise(30, -8), 4, contrast)
    assert (mask[on_band].mean() > 0.5) == found
    assert mask[~on_band].mean() < 0.02


def test_a_likely_crest_counts_only_beside_a_sure_one():
    probability = np.zeros((300, 60), np.float32)
    probability[[10, 30, 250]] = 0.8
    probability[50] = 0.6
    assert not wave_mask(probability).any()
    probability[10, :30] = 0.99
    assert np.flatnonzero(wave_mask(probability).all(axis=1)).tolist() == [10, 30]


def test_a_few_sure_pixels_do_not_make_a_scene_of_waves():
    probability = np.full((100, 100), 0.001, np.float32)
    probability[0, :5] = 0.99
    assert presence(probability) < 0.01
    probability[:3] = 0.99
    assert presence(probability) == pytest.approx(0.99)


def test_another_kind_of_model_is_refused():
    with pytest.raises(WavelensError, match="not an internal-waves model"):
        Detector.restore(StoredModel({"task": "wave-height"}, {}))


@pytest.mark.parametrize(("bulge_px", "found"), [(0, False), (6, True)])
def test_format_1_takes_a_ruled_line_for_a_seam(bulge_px, found):
    y, x = np.indices((300, 400))
    line = np.abs(y - 60 - 0.4 * x - bulge_px * (x / 200 - 1) ** 2) < 2
    mask = mask_of_format_1(pointwise(12, -6), 1, line.astype(np.float32))
    assert mask[line].mean() == found
