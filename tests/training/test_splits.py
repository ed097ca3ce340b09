import numpy as np
import pytest

from wavelens.training.splits import SplitSettings, split_by_time, split_by_zone

TIMES = np.datetime64("2024-01-01T00:00") + np.arange(20_000) * np.timedelta64(20, "m")


def test_sides_get_their_shares_in_whole_blocks():
    block, side = split_by_time(TIMES, SplitSettings(guard_hours=0))
    assert [(side == each).mean() for each in ("test", "validation")] == pytest.approx(
        [0.2, 0.15], abs=0.01
    )
    assert len(set(zip(block, side, strict=True))) == len(set(block))


def test_no_time_changes_side_as_data_grows():
    some = np.random.default_rng(0).choice(len(TIMES), 50)
    _, everything = split_by_time(TIMES, SplitSettings())
    assert (split_by_time(TIMES[some], SplitSettings())[1] == everything[some]).all()


def test_close_neighbours_are_never_on_different_sides():
    _, side = split_by_time(TIMES, SplitSettings())
    times, side = TIMES[side != "guard"], side[side != "guard"]
    assert np.diff(times)[side[1:] != side[:-1]].min() > np.timedelta64(1, "h")


def test_any_week_has_all_three_sides():
    _, side = split_by_time(TIMES, SplitSettings())
    for first in range(0, len(TIMES) - 504, 36):
        assert {"train", "validation", "test"} <= set(side[first : first + 504])


def test_the_papers_split_tests_one_zone_of_three_at_each_time():
    times = np.repeat(np.arange(300).astype("M8[h]"), 3)
    sides = split_by_zone(times, np.tile([1, 2, 3], 300), split_by_time(times, SplitSettings())[1])
    is_test = (sides == "test").reshape(300, 3)
    assert (is_test.sum(axis=1) == 1).all()
    assert (is_test.sum(axis=0) > 70).all()
