import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wavelens.buoy.matching import MatchSettings, match_labels


def matched(minutes, label_minutes, hs):
    times, label_times = (np.array(each, "M8[m]") for each in (minutes, label_minutes))
    return match_labels(times, label_times, np.array(hs, float), MatchSettings())


def test_heights_are_interpolated_but_never_across_a_gap():
    minutes = [-31, -30, 0, 15, 60, 90, 91, 569, 570, 630, 631]
    expected = [np.nan, 1, 1, 1.25, 2, 2, np.nan, np.nan, 6, 6, np.nan]
    np.testing.assert_array_equal(matched(minutes, [0, 60, 600], [1, 2, 6]), expected)


@settings(derandomize=True)
@given(st.sets(st.integers(0, 600), max_size=8), st.integers(-60, 660))
def test_a_time_matches_exactly_when_a_label_is_within_the_tolerance(labels, minute):
    (hs,) = matched([minute], sorted(labels), np.ones(len(labels)))
    assert (hs == 1) == any(abs(minute - label) <= 30 for label in labels)
