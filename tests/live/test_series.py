import os
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wavelens.common.files import csv_text
from wavelens.errors import BadFileError
from wavelens.project import Project
from wavelens.series.export import export
from wavelens.series.receiver import latest_step
from wavelens.series.store import COLUMNS, MINUTE_MS, Series

RELEASED = """time,hs,hs_low,hs_high,tp,direction,current_speed,current_direction,quality,reason,\
zones,simulated,model_version
2021-07-01T04:00:00Z,2.5,2.2,2.8,9.1,270.0,,,1,,2,False,1
2021-07-01T00:00:00Z,,,,,,,,4,rain,0,False,1
2021-07-01T04:00:00Z,2.6,2.4,2.8,9.1,270.0,0.2,10.0,1,,3,False,2
"""


def rows(minutes, hs):
    times = pd.to_datetime(np.multiply(minutes, MINUTE_MS), unit="ms", utc=True)
    return pd.DataFrame({"time": times, "hs": hs, "quality": 1, "zones": 3, "reason": "=é"})


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_the_running_mean_is_that_of_the_variance_over_half_an_hour(project):
    series = Series(project)
    series.put(rows([0, 10, 20, 30, 90], [9, 3, np.nan, 4, 1]))
    assert series.table(30 * MINUTE_MS).hs_mean.tolist() == [round(12.5**0.5, 3), 1]


@settings(deadline=None, derandomize=True, max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 9)), min_size=1, max_size=8))
def test_the_export_equals_the_store_after_changes_in_any_order(tmp_path_factory, changes):
    series = Series(Project(tmp_path_factory.mktemp("series")))
    for minute, hs in changes:
        series.put(rows([minute], hs)) if hs else series.remove([minute * MINUTE_MS])
        export(series)
        assert series.project.series.read_text() == csv_text(series.table()[COLUMNS])
    assert series.table().hs.tolist() == [hs for _, hs in sorted(dict(changes).items()) if hs]


def test_a_new_row_is_appended_and_a_torn_export_is_written_again(project):
    series = Series(project)
    series.put(rows(range(5000), 2.0))
    export(series)
    inode = project.series.stat().st_ino
    series.put(rows([5000], 3.0))
    export(series)
    assert project.series.stat().st_ino == inode
    os.truncate(project.series, 1000)
    export(series)
    assert len(pd.read_csv(project.series)) == 5001


def test_a_series_of_release_0_1_is_taken_over_in_order_with_a_copy(project):
    project.series.parent.mkdir()
    project.series.write_text(RELEASED)
    export(Series(project))
    now, then = (
        pd.read_csv(project.series),
        project.series.with_name("wave_height_before_import.csv"),
    )
    assert then.read_text() == RELEASED
    kept = pd.read_csv(then).drop(0).reset_index(drop=True)
    pd.testing.assert_frame_equal(now.iloc[:, : kept.shape[1]], kept)


def test_a_store_that_is_lost_is_made_again_from_its_export(project, tmp_path_factory):
    series = Series(project)
    series.put(rows([0, 5], [1.5, 2.5]))
    export(series)
    (other := Project(tmp_path_factory.mktemp("other"))).series.parent.mkdir()
    shutil.copy(project.series, other.series)
    export(Series(other))
    assert other.series.read_text() == project.series.read_text()


@pytest.mark.parametrize("cause", ["cannot be opened", "a newer wavelens", "not a series"])
def test_what_cannot_be_opened_is_named_and_left_alone(project, cause):
    project.series.parent.mkdir()
    if cause == "a newer wavelens":
        sqlite3.connect(project.series_store).execute("PRAGMA user_version = 99")
    else:
        Path(project.series if "series" in cause else project.series_store).write_text("a;b\n" * 99)
    with pytest.raises(BadFileError, match=cause):
        Series(project)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (np.zeros(100), None),
        (np.linspace(0, 60, 100), None),  # a rising wind
        (np.isin(np.arange(100), range(50, 56)) * 40, None),  # a shower
        ((np.arange(100) >= 70) * -30, 70),
    ],
)
def test_only_a_lasting_step_is_a_change_in_the_radar(change, found):
    brightness = 100 + change + np.random.default_rng(0).normal(0, 2, 100)
    traits = {"brightness": brightness, "shadow_level": 20, "calibration": np.nan}
    step = latest_step(pd.DataFrame({"time_ms": range(100), "model_version": 1, **traits}))
    assert (step and step.time_ms) == found
