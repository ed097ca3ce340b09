from dataclasses import replace

import numpy as np
import pytest
import torch
from heights import QUICK, fitted, heights
from seas import SMALL
from sklearn.ensemble import GradientBoostingRegressor

from wavelens.errors import WavelensError
from wavelens.radar.settings import ExtractSettings
from wavelens.training.loop import NO_CALLBACKS
from wavelens.wave_height.builtin import load_builtin
from wavelens.wave_height.distillation import distilled
from wavelens.wave_height.estimators.calibrated_spt import CalibratedSpt, FineTuning
from wavelens.wave_height.estimators.plain_spt import PlainObjective
from wavelens.wave_height.estimators.snr import fit_lines, snr_heights, snr_rows
from wavelens.wave_height.estimators.trees import Trees
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.records import zone_labels
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.tokens import Tokens, zone_rows
from wavelens.wave_height.train import train, training_set


@pytest.mark.parametrize(
    ("changes", "worst_m"),
    [
        ({}, 0.3),
        ({"pretrain_below": 0}, 0.3),
        ({"members": 1, "across_zones": False}, 0.4),
        ({"width": 16, "features": ("omega", "point_snr"), "pool": 64}, 0.3),
        ({"model": "law"}, 0.3),
        ({"model": "trees"}, 0.4),
        ({"model": "snr"}, 0.6),
    ],
    ids=str,
)
def test_each_estimator_learns_the_height(changes, worst_m, recordings):
    """Predicting the mean gives 0.9 m."""
    unseen = recordings[::4]
    model = fitted([each for each in recordings if each.block % 4], replace(QUICK, **changes))
    assert np.sqrt(np.mean((heights(model, unseen) - zone_labels(unseen)) ** 2)) < worst_m


@pytest.mark.parametrize("name", ["spt", "law", "trees", "snr"])
def test_a_stored_model_gives_the_heights_that_it_gave_in_training(name, recordings, tmp_path):
    model, _ = train(recordings, replace(QUICK, model=name, epochs=1), SMALL, ExtractSettings())
    model.stored().save(tmp_path)
    restored = type(model).of(model.stored().load(tmp_path))
    assert restored.card == model.card
    assert heights(restored, recordings) == pytest.approx(heights(model, recordings), rel=1e-6)


def test_the_snr_method_recovers_its_own_line(recordings):
    line, rows = {"any": [0.3, 2.0]}, snr_rows([each.zones for each in recordings])
    lines = fit_lines(rows, snr_heights(rows, line))
    assert lines == dict.fromkeys(("1", "2", "any"), pytest.approx(line["any"]))


def test_stored_trees_answer_as_scikit_learns_own(monkeypatch):
    rng, kept, fit = np.random.default_rng(0), [], GradientBoostingRegressor.fit
    monkeypatch.setattr(
        GradientBoostingRegressor, "fit", lambda *a, **k: kept.append(fit(*a, **k)) or kept[0]
    )
    rows = rng.normal(size=(80, 5)).astype("f4")
    trees = Trees(Trees.regress(rows[:50], np.exp(rows[:50, 0] * rows[:50, 1]), None, 0), QUICK, 50)
    assert trees.heights(rows) == pytest.approx(np.exp(kept[0].predict(rows)))


def test_a_height_depends_on_its_own_recording_alone(model, recordings):
    together, one = heights(model, recordings)[10:12], recordings[5]
    assert heights(model, [one]) == pytest.approx(together, rel=1e-4)
    assert model.estimate([one.zones[::-1]]).hs[::-1] == pytest.approx(together, rel=1e-4)


@pytest.mark.slow
def test_nothing_that_judges_a_fold_has_learnt_from_it(recordings):
    data = training_set(recordings, replace(QUICK, epochs=2), 50)
    doubled = [
        replace(r, hs=r.hs * (1 + (f == 1))) for r, f in zip(recordings, data.fold, strict=True)
    ]
    tokens = Tokens.of(data.recordings, QUICK, 50)
    for member, examples in enumerate(PlainObjective.of(data, tokens).examples):
        assert set(examples.flatten().tolist()) == set(np.flatnonzero(data.zone_fold != member))

    corrections = [
        [each.anchor.heights(tokens, tokens.rows).correction for each in fit.by_fold]
        for fit in (
            CalibratedSpt.fit(each, NO_CALLBACKS)
            for each in (data, replace(data, labelled=doubled))
        )
    ]
    moved = np.abs(np.subtract(*corrections)).max(axis=1)
    assert (moved > 1e-6).tolist() == [True, False, True, True]


@pytest.mark.slow
def test_the_seed_decides_the_model(recordings):
    first, again, other = (
        fitted(recordings, replace(QUICK, epochs=1, seed=s)).estimator.members[0].head.weight
        for s in (1, 1, 2)
    )
    assert first.equal(again)
    assert not first.equal(other)


def test_a_loss_that_is_not_finite_stops_training(recordings):
    with pytest.raises(WavelensError, match="the loss is nan"):
        fitted(recordings, replace(QUICK, learning_rate=1e30))


@pytest.mark.parametrize(
    "row",
    [{}, {"features": ("omega", "power")}, {"attention": "offset"}, {"qk_norm": False}],
)
def test_each_row_of_the_papers_table_trains_from_scratch(row, recordings):
    settings = replace(PRESETS["paper"], points=32, width=16, heads=2, epochs=25, **row)
    model, history = train(recordings, settings, SMALL, ExtractSettings())
    assert history[-1].loss < 0.75 * history[0].loss
    assert not model.card.pretrained


@pytest.mark.parametrize("settings", [QUICK, replace(PRESETS["paper"], points=32)])
def test_a_step_never_reads_a_tensor_and_so_can_be_a_cuda_graph(settings, recordings):
    """A tensor on the meta device has a shape and no values, so reading one raises."""
    data = training_set(recordings, settings, 50)
    tokens = Tokens.of(data.recordings, settings, 50)
    if settings.calibrated:
        real, width = FineTuning.of(data, tokens, data.zone_hs), tokens.context.shape[1]
        network = torch.nn.ModuleList(HeightNetwork(settings, width) for _ in range(QUICK.members))
    else:
        real = PlainObjective.of(data, tokens)
        network = real.build()
    empty = replace(real, tokens=real.tokens.to("meta"), hs=real.hs.to("meta"))
    empty.loss(network.to("meta"), [real.batch(torch.arange(4))[0].to("meta")]).backward()
    assert all(weight.grad.is_meta for weight in network.parameters())


def test_the_papers_tokens_are_raw(recordings):
    record = recordings[0].zones[1]
    tokens = Tokens.of([[record]], PRESETS["paper"], 50)
    assert tokens.points.shape == (1, 512, 4)
    assert tokens.points[0, 0].tolist() == record.points[0].tolist()
    assert tokens.context.tolist() == [[2]]


def test_points_are_drawn_by_amplitude():
    points, amplitude = torch.arange(3.0).view(1, 3, 1), torch.tensor([[6.0, 3, 1]])
    tokens = Tokens(points, torch.zeros(1, 0), amplitude, torch.zeros(1), zone_rows([1]))
    luck = torch.rand(5000, 3, generator=torch.Generator().manual_seed(0))
    drawn = tokens.draw(torch.zeros(5000, dtype=int), 1, luck).flatten().long()
    assert (drawn.bincount() / 5000).tolist() == pytest.approx([0.6, 0.3, 0.1], abs=0.02)


@pytest.mark.slow
def test_a_network_of_another_size_starts_out_doing_what_the_built_in_one_does(recordings):
    builtin = load_builtin().heights
    larger = replace(builtin.settings, points=64, heads=4, width=48, blocks=2)
    learnt, fresh = (Tokens.of([r.zones for r in recordings[n::2]], larger, 50) for n in (0, 1))
    own = Tokens.of([each.zones for each in recordings[1::2]], builtin.settings, 50)
    torch.manual_seed(0)
    apart = distilled(builtin, larger, learnt).heights(fresh).log_hs - builtin.heights(own).log_hs
    assert apart.square().mean().sqrt() < 0.04
