import numpy as np
import pytest
from sar_files import speckle

from wavelens.sar.contrast import local_contrast

AMPLITUDE = speckle((200, 400)).astype(np.float32)
AMPLITUDE[100:104] *= 1.4


@pytest.mark.parametrize(
    "scaled", [AMPLITUDE**2 * 1e-6, 20 * np.log10(AMPLITUDE) - 60], ids=["power", "decibels"]
)
def test_scaling_makes_no_difference(scaled):
    expected = local_contrast(AMPLITUDE, False)
    np.testing.assert_allclose(local_contrast(scaled, False), expected, atol=0.01)


def test_a_crest_looks_the_same_at_near_and_far_range():
    contrast = local_contrast(AMPLITUDE * np.geomspace(1, 0.3, 400, dtype=np.float32), False)
    near, far = contrast[100:104, 60:160].mean(), contrast[100:104, 240:340].mean()
    assert near > 1
    assert far == pytest.approx(near, rel=0.1)


def test_no_data_leaves_no_rim():
    pixels = AMPLITUDE.copy()
    pixels[:, :100] = np.nan
    contrast = local_contrast(pixels, False)
    assert np.isnan(contrast[:, :100]).all()
    assert abs(contrast[:60, 100:105].mean()) < 0.15


def test_a_blank_image_has_no_contrast():
    assert np.abs(local_contrast(np.full((50, 50), 7, np.float32), True)).max() < 0.01
