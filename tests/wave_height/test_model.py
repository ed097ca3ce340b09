from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from seas import ROUGH, SMALL, record_of, sequence_of, simulated

from wavelens.errors import WavelensError
from wavelens.qartod import FAIL, PASS, SUSPECT
from wavelens.radar.settings import ExtractSettings
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import combine_zones, estimate_zones
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.tokens import Tokens
from wavelens.wave_height.train import train

QUICK = replace(PRESETS["default"], epochs=3)


def labelled(hs, seed=0, **changes):
    sea = replace(ROUGH, hs=hs, **changes)
    return record_of(simulated(sea, seed=seed)) | {"hs": hs, "file": f"{seed}.nc"}


@pytest.fixture(scope="module")
def records():
    return [labelled(hs, seed) for seed, hs in enumerate(np.linspace(1, 4, 40))]


def fitted(records, settings):
    stored, _ = train(records[::2], records[1::2], settings, SMALL, ExtractSettings())
    stored.card.update(task="wave_height", simulated=True)
    return HeightModel.of(stored)


@pytest.fixture(scope="module")
def model(records):
    return fitted(records, replace(QUICK, epochs=60))


def test_training_learns_the_height(model, records):
    errors = model.heights(records[1::2]) - [record["hs"] for record in records[1::2]]
    assert np.sqrt(np.mean(errors**2)) < 0.3  # predicting the mean gives 0.9


def test_a_height_does_not_depend_on_its_company(model, records):
    assert model.heights(records[5:6]) == pytest.approx(model.heights(records)[5], rel=1e-5)


def test_the_seed_decides_the_model(records):
    first, again, other = (
        fitted(records, replace(QUICK, seed=s)).heights(records) for s in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).all()


def test_a_loss_that_is_not_finite_stops_training(records):
    with pytest.raises(WavelensError, match="the loss is nan"):
        fitted(records, replace(QUICK, learning_rate=1e30))


@pytest.mark.parametrize(
    "row",
    [{}, {"features": ("omega", "power")}, {"attention": "offset"}, {"qk_norm": False}],
)
def test_each_row_of_the_papers_table_trains(row, records):
    settings = replace(PRESETS["paper"], points=32, width=16, heads=2, epochs=25, **row)
    _, history = train(records, records, settings, SMALL, ExtractSettings())
    assert history[-1].loss < 0.75 * history[0].loss


def test_the_papers_tokens_are_raw(records):
    tokens = Tokens.of(records[:1], PRESETS["paper"], 1024, 39).batch(torch.tensor([0]), 512)
    assert tokens.shape == (1, 512, 5)
    assert tokens[0, 0].tolist() == [*np.frombuffer(records[0]["points"], "f4")[:4], 2]


def test_points_are_drawn_by_amplitude():
    tokens = Tokens(torch.arange(3.0).view(1, 3, 1), torch.zeros(1, 0), torch.tensor([[6.0, 3, 1]]))
    luck = torch.rand(5000, 3, generator=torch.Generator().manual_seed(0))
    drawn = tokens.batch(torch.zeros(5000, dtype=int), 1, luck).flatten().long()
    assert (drawn.bincount() / 5000).tolist() == pytest.approx([0.6, 0.3, 0.1], abs=0.02)


@pytest.mark.parametrize(
    ("make", "quality", "words"),
    [
        (lambda: labelled(2.5, 99), PASS, ""),
        (lambda: labelled(2.5, 99, gain_db=8), SUSPECT, "brightness"),
        (lambda: labelled(8, 99), SUSPECT, "may be higher"),
        (lambda: labelled(2.5, 99) | {"simulated": False}, SUSPECT, "trained on simulated"),
        (lambda: labelled(2.5, 99) | {"east_m": 900.0}, SUSPECT, "zone in this place"),
        (lambda: labelled(2.5, 99, wind_speed=1), FAIL, "no wave signal"),
        (lambda: record_of(sequence_of(np.zeros((32, 64, 64)))) | {"file": "a"}, FAIL, "blank"),
    ],
)
def test_a_prediction_says_how_far_to_trust_it(model, make, quality, words):
    (row,) = estimate_zones([make()], model, []).itertuples()
    assert (row.quality, np.isnan(row.hs)) == (quality, quality == FAIL)
    assert words in row.reason


def test_a_recording_averages_the_zones_that_have_a_height():
    nan = np.nan
    zones = pd.DataFrame(
        {
            "time": np.repeat([1, 2, 3], 3),
            "zone": [1, 2, 3] * 3,
            "hs": [1, 2, nan, 3, nan, nan, nan, nan, nan],
            "quality": [1, 1, 4, 1, 4, 4, 4, 4, 4],
            "reason": ["", "", "rain", "", "rain", "ships", "calm", "calm", "calm"],
            "simulated": False,
        }
    )
    recordings = combine_zones(zones)
    np.testing.assert_array_equal(recordings.hs, [1.5, 3, nan])
    assert recordings.quality.tolist() == [PASS, SUSPECT, FAIL]
    assert recordings.reason.tolist() == ["zone 3: rain", "zone 2: rain; zone 3: ships", "calm"]
