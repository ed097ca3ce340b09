import numpy as np
import pytest

from wavelens.sar.crests import trace_crests

Y, X = np.indices((120, 120)) + 0.5


def test_a_slanting_band_gives_its_centre_line_and_length():
    (line,) = trace_crests((np.abs(Y - 0.4 * X - 30) < 2) & (np.abs(X - 60) < 50))
    assert np.abs(line[:, 1] - 0.4 * line[:, 0] - 30).max() < 1
    assert len(line) == pytest.approx(100 * np.hypot(1, 0.4), rel=0.1)


def test_crests_run_on_through_a_crossing_and_a_break():
    mask = (np.abs(Y - 60) < 2) | (np.abs(Y - X) < 3)
    mask[55:65, 20:25] = False
    lines = trace_crests(mask)
    assert len(lines) == 2
    assert all(np.ptp(line[:, 0]) > 105 for line in lines)


def test_a_ring_is_one_line():
    (line,) = trace_crests(np.abs(np.hypot(X - 60, Y - 60) - 40) < 2)
    assert len(line) == pytest.approx(2 * np.pi * 40, rel=0.04)


@pytest.mark.parametrize("radius", [0, 1, 4])
def test_a_speck_is_no_crest(radius):
    assert trace_crests(np.hypot(X - 60.5, Y - 60.5) < radius) == []
