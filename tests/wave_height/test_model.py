from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from heights import QUICK, fitted, labelled
from seas import SMALL, record_of, simulated

from wavelens.errors import WavelensError
from wavelens.qartod import FAIL
from wavelens.radar.quality import judge
from wavelens.radar.settings import ExtractSettings
from wavelens.radar.simulator.climate import sea_states
from wavelens.wave_height.law import subsets
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.snr import calibrate_snr, snr_heights
from wavelens.wave_height.tokens import Tokens
from wavelens.wave_height.train import objective_of, train


def test_training_learns_the_height_better_than_the_snr_method(model, records):
    unseen = [record for record in records if not record["block"] % 4]
    ours, classical = (
        np.sqrt(np.mean((heights - [record["hs"] for record in unseen]) ** 2))
        for heights in (model.heights(unseen), snr_heights(unseen, model.card["snr"], 39))
    )
    assert ours < min(0.3, classical)
    assert classical < 0.6  # predicting the mean gives 0.9


def test_the_snr_method_recovers_its_own_line(records):
    line = {"any": [0.3, 2.0]}
    heights = snr_heights(records, line, 39)
    exact = [record | {"hs": hs} for record, hs in zip(records, heights, strict=True)]
    assert calibrate_snr(exact, 39) == dict.fromkeys(("1", "2", "any"), pytest.approx(line["any"]))


def test_a_height_depends_on_its_own_recording_alone(model, records):
    together = model.heights(records)[10:12]
    assert model.heights(records[10:12]) == pytest.approx(together, rel=1e-4)
    assert model.heights(records[11:9:-1])[::-1] == pytest.approx(together, rel=1e-4)


def test_gain_well_above_the_receivers_floor_does_not_move_the_height(model):
    sequence = simulated()
    frames = sequence.load()
    usual, brighter = (record_of(sequence, load=lambda c=c: frames + c) for c in (100.0, 114.0))
    assert model.heights([brighter]) == pytest.approx(model.heights([usual]), rel=1e-3)


def test_no_member_learns_from_the_fold_that_judges_it(records):
    objective = objective_of(records, QUICK, 39)
    for member, examples in enumerate(objective.examples):
        learnt = set(examples.flatten().tolist())
        assert learnt == set(np.flatnonzero(objective.fold.cpu() != member))

    spoilt = replace(objective, hs=objective.hs * (1 + 1e-4 * (objective.fold == 1)))
    laws = [each.build().law for each in (objective, spoilt)]
    moved = (laws[0] - laws[1]).abs().amax(dim=(1, 2))
    assert moved[1] < moved[[0, 2, 3]].min() / 3


def test_subsets_are_runs_of_the_zones_present():
    recordings = torch.tensor([[0, 1, 2], [3, 4, -1], [5, -1, -1]])
    assert subsets(recordings, 2).tolist() == [[0, 1], [1, 2], [2, 0], [3, 4]]
    assert subsets(recordings, 1).flatten().tolist() == list(range(6))


def test_the_seed_decides_the_model(records):
    first, again, other = (
        fitted(records, replace(QUICK, epochs=1, seed=s)).heights(records) for s in (1, 1, 2)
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
    _, history = train(records, settings, SMALL, ExtractSettings())
    assert history[-1].loss < 0.75 * history[0].loss


@pytest.mark.parametrize("settings", [QUICK, replace(PRESETS["paper"], points=32)])
def test_a_step_never_reads_a_tensor_and_so_can_be_a_cuda_graph(settings, records):
    """A tensor on the meta device has a shape and no values, so reading one raises."""
    real = objective_of(records, settings, 39)
    network, batch = real.build().to("meta"), real.batch(torch.arange(4))[0].to("meta")
    empty = replace(real, tokens=real.tokens.to("meta"), hs=real.hs.to("meta"))
    empty.loss(network, [batch]).backward()
    assert all(weight.grad.is_meta for weight in network.parameters())


def test_the_papers_tokens_are_raw(records):
    tokens = Tokens.of(records[:1], PRESETS["paper"], 39)
    assert tokens.points.shape == (1, 512, 4)
    assert tokens.points[0, 0].tolist() == [*np.frombuffer(records[0]["points"], "f4")[:4]]
    assert tokens.context.tolist() == [[2]]


def test_points_are_drawn_by_amplitude():
    tokens = Tokens(torch.arange(3.0).view(1, 3, 1), torch.zeros(1, 0), torch.tensor([[6.0, 3, 1]]))
    luck = torch.rand(5000, 3, generator=torch.Generator().manual_seed(0))
    drawn = tokens.draw(torch.zeros(5000, dtype=int), 1, luck).flatten().long()
    assert (drawn.bincount() / 5000).tolist() == pytest.approx([0.6, 0.3, 0.1], abs=0.02)


def test_pretraining_lets_a_few_mild_seas_do_for_higher_ones():
    times = pd.date_range("2020-01-01", periods=1000, freq="5h")
    seas = sea_states(times, np.random.default_rng(1)).to_dict("records")

    def usable(chosen):
        records = [
            labelled(number=n, zone=z, **sea) for n, sea in enumerate(chosen) for z in (2, 1)
        ]
        return [record for record in records if judge(record).quality != FAIL]

    mild = usable([sea for sea in seas if sea["hs"] < 1.6][:15])
    higher = usable([sea for sea in seas if sea["hs"] > 3][:15])
    alone, pretrained = (
        np.abs(
            fitted(mild, replace(QUICK, pretrain_below=below)).heights(higher)
            - [r["hs"] for r in higher]
        ).mean()
        for below in (0, 200)
    )
    assert pretrained < 0.8 * alone
