import numpy as np
import pandas as pd
import pytest

from wavelens.buoy.matching import MatchSettings
from wavelens.pipeline.screening import objection
from wavelens.radar.simulator.climate import sea_states

TIMES = pd.date_range("2024-01-01", periods=700, freq="30min", tz="UTC")


def case(seed, champion_gain=1.0):
    """A fortnight of labels, and two references whose errors linger."""
    rng = np.random.default_rng(seed)
    truth = sea_states(TIMES, rng).hs

    def error(sigma):
        slow = np.interp(np.arange(700), np.arange(0, 700, 20), rng.normal(size=35))
        return sigma * (0.7 * slow + 0.7 * rng.normal(size=700))

    references = pd.DataFrame(
        {
            "signal": np.log(truth) + error(0.2),
            "champion": np.log(truth * champion_gain) + error(0.09),
        }
    )
    return pd.DataFrame(
        {"time": TIMES, "hs": truth.to_numpy() * rng.normal(1, 0.04, 700)}
    ), references[::8]


def verdict(batch, references):
    return objection(batch, references, ["signal", "champion"], MatchSettings())


@pytest.mark.parametrize("champion_gain", [1, 0.4])
def test_good_labels_pass_even_when_the_radar_has_changed(champion_gain):
    assert [verdict(*case(seed, champion_gain)) for seed in range(12)] == [None] * 12


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda batch: batch.assign(hs=batch.hs / 0.3048), "another unit"),
        (
            lambda batch: batch.assign(hs=batch.hs.sample(frac=1, random_state=0).to_numpy()),
            "do not follow",
        ),
        (lambda batch: batch.assign(time=batch.time + pd.Timedelta(hours=8)), "ahead"),
        (lambda batch: batch.assign(time=batch.time - pd.Timedelta(hours=4)), "behind"),
    ],
)
def test_spoiled_labels_are_objected_to(spoil, words):
    for seed in range(4):
        batch, references = case(seed)
        assert words in verdict(spoil(batch), references)
