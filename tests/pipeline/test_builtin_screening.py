from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from heights import STRANGER
from seas import record_of

from wavelens.pipeline.builtin_screening import screen_labels
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.settings import Params
from wavelens.wave_height.records import header_row, record_table

TIMES = pd.date_range("2024-01-01", periods=1200, freq="30min", tz="UTC")
RNG = np.random.default_rng(3)
SEAS = sea_states(TIMES, RNG)
LABELS = pd.DataFrame(
    {
        "time": TIMES,
        "hs": SEAS.hs.to_numpy() * RNG.normal(1, 0.04, len(TIMES)),
        "direction": SEAS.direction.to_numpy(),
        "file": np.repeat(["a.csv", "b.csv"], 600),
    }
)


@pytest.fixture(scope="module")
def screened():
    records = [
        record_of(
            STRANGER.recording(time.to_datetime64(), SeaState.of(sea), (n,)).sequence(zone), 20
        )
        for n, (time, sea) in enumerate(SEAS[::12].to_dict("index").items())
        for zone in (1, 2)
    ]

    def screened(labels, antenna_height_m=32, **data):
        labelling = Params().labelling
        labelling = replace(labelling, data=replace(labelling.data, **data))
        sequences = record_table(map(header_row, records))
        return screen_labels(sequences, labels, lambda _: records, antenna_height_m, labelling)

    return screened


def test_good_labels_pass(screened):
    kept, faults = screened(LABELS)
    assert (len(kept), faults) == (len(LABELS), [])


@pytest.mark.parametrize(("antenna_height_m", "words"), [(32, "another unit"), (None, "feet")])
def test_a_file_in_feet_is_left_out_unless_it_is_trusted(screened, antenna_height_m, words):
    labels = LABELS.assign(hs=LABELS.hs.where(LABELS.file == "a.csv", LABELS.hs / 0.3048))
    kept, (fault,) = screened(labels, antenna_height_m)
    assert (set(kept.file), fault.file) == ({"a.csv"}, "b.csv")
    assert words in fault.cause
    assert "buoy.height_unit" in fault.remedy
    assert screened(labels, antenna_height_m, trusted_labels=("b.csv",))[1] == []


@pytest.mark.parametrize("hours", [2, -5, 10])
def test_a_clock_that_is_off_is_named_with_its_setting(screened, hours):
    labels = LABELS.assign(time=LABELS.time - pd.Timedelta(hours=hours), file="a.csv")
    _, (fault,) = screened(labels)
    assert f"radar.clock_ahead_h: {hours} " in fault.cause


@pytest.mark.parametrize(
    ("change", "words"), [(lambda d: 180 - d, "mirror image"), (lambda d: d + 90, "bearing_offset")]
)
def test_mirrored_or_turned_images_are_named_and_cost_no_label(screened, change, words):
    kept, (fault,) = screened(LABELS.assign(direction=change(LABELS.direction) % 360))
    assert len(kept) == len(LABELS)
    assert words in str(fault)
