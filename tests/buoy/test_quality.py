import numpy as np
import pandas as pd
import pytest

from wavelens.buoy.quality import check_labels
from wavelens.buoy.settings import Period


def checked(heights, hours=None, excluded=()):
    hours = range(len(heights)) if hours is None else hours
    time = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(list(hours), unit="h")
    labels = pd.DataFrame({"time": time, "hs": np.array(heights, "f8"), "quality": 1, "reason": ""})
    return check_labels(labels, excluded)


@pytest.mark.parametrize(
    ("heights", "quality"),
    [
        ([1.0, 1.1, 4.0, 1.2, 1.1], [1, 1, 4, 1, 1]),
        ([1.0, 1.1, 2.0, 1.2, 1.1], [1, 1, 3, 1, 1]),
        ([4.0, 4.1, 0.3, 4.2, 4.1], [1, 1, 4, 1, 1]),
        ([1.0, 1.1, 40.0, 1.2, 1.1], [1, 1, 4, 1, 1]),
        ([18.0, 19.0, 21.0, 19.0], [1, 1, 3, 1]),
        pytest.param([0.5, 0.6, 3.0, 6.0, 6.2], [1] * 5, id="front"),
        pytest.param([11.0, 14.0, 17.5, 14.0, 15.5, 11.0], [1] * 6, id="hurricane"),
    ],
)
def test_range_and_spikes(heights, quality):
    labels = checked(heights)
    assert labels["quality"].tolist() == quality
    assert ((labels["reason"] == "") == (labels["quality"] == 1)).all()


@pytest.mark.parametrize("hours", [[0, 1, 2, 9, 10], [0, 0.5, 1, 3, 3.5], [0, 6, 12, 18, 24]])
def test_spike_is_not_judged_across_a_gap(hours):
    assert checked([1.0, 1.1, 4.0, 1.2, 1.1], hours)["quality"].max() == 1


@pytest.mark.parametrize(
    ("height", "resolution", "rows", "quality"),
    [
        (1.53, 0.01, 4, 1),
        (1.53, 0.01, 6, 3),
        (1.53, 0.01, 10, 4),
        pytest.param(0.5, 0.1, 20, 1, id="rounded"),
        pytest.param(0.08, 0.01, 12, 1, id="calm"),
        (0.5, 0.1, 60, 4),
    ],
)
def test_flat_line_allows_for_resolution(height, resolution, rows, quality):
    labels = checked([height + resolution, *[height] * rows, height + resolution])
    assert labels["quality"].tolist() == [1, *[quality] * rows, 1]


def test_flat_line_ends_at_a_gap():
    assert checked([1.53] * 8, [0, 1, 2, 3, 20, 21, 22, 23])["quality"].max() == 1


def test_excluded_period_fails_with_its_reason():
    on_deck = Period(start="2024-01-01 01:00", end="2024-01-01", reason="on deck")
    labels = checked([1.0, 1.1, 1.2, 1.3], [0, 1, 23.9, 24], [on_deck])
    assert labels["quality"].tolist() == [1, 4, 4, 1]
    assert labels["reason"][1] == "excluded: on deck"
