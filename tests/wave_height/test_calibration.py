"""What labels gain at a station whose imaging the built-in model has never met."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from heights import (
    STRANGER,
    coverage,
    fitted,
    heights,
    relative_error,
    rows,
    strangers_sequences,
    usable,
)

from wavelens.common.qartod import PASS, SUSPECT
from wavelens.radar.settings import Site
from wavelens.radar.simulator.imaging import Imaging
from wavelens.radar.simulator.receiver import Receiver
from wavelens.radar.simulator.scattering import Scattering
from wavelens.wave_height import train
from wavelens.wave_height.builtin import load_builtin
from wavelens.wave_height.settings import PRESETS


@pytest.fixture
def error_with(stranger_labels, stranger_fresh):
    def error_with(station=STRANGER.station, **changes):
        model = fitted(stranger_labels, replace(PRESETS["default"], **changes), station)
        return relative_error(model, stranger_fresh)

    return error_with


def test_thirty_labels_give_a_good_height_in_its_interval(stranger_model, stranger_fresh):
    assert relative_error(stranger_model, stranger_fresh) < 0.09
    assert coverage(stranger_model, stranger_fresh) >= 0.8


@pytest.mark.parametrize(
    "rival",
    [{"model": "law"}, {"model": "trees"}, {"model": "snr"}, {"pretrain_below": 0}],
    ids=str,
)
@pytest.mark.slow
def test_spt_beats_each_plain_model(rival, error_with, stranger_model, stranger_fresh):
    assert relative_error(stranger_model, stranger_fresh) < 0.85 * error_with(**rival)


@pytest.mark.parametrize(("layer", "cost"), [("head", 1.15), ("spt.head.2", 1.01)])
def test_zeroing_the_network_or_its_transformer_costs_accuracy(
    layer, cost, stranger_model, stranger_fresh
):
    zeroed = deepcopy(stranger_model)
    for network in zeroed.estimator.anchor.network, *zeroed.estimator.members:
        network.get_submodule(layer).weight.data.zero_()
    whole = relative_error(stranger_model, stranger_fresh)
    assert relative_error(zeroed, stranger_fresh) > cost * whole


@pytest.mark.slow
def test_labels_stand_in_for_the_antennas_height(error_with):
    assert error_with(replace(STRANGER.station, site=Site())) < 0.09


@pytest.mark.slow
def test_a_few_mild_seas_do_for_higher_ones(stranger_labels, stranger_fresh):
    mild = [each for each in stranger_labels if each.hs < 1.7]
    higher = [each for each in stranger_fresh if each.hs > 2.5]
    alone, pretrained = (
        relative_error(
            fitted(mild, replace(PRESETS["default"], pretrain_below=n), STRANGER.station), higher
        )
        for n in (0, None)
    )
    assert pretrained < 0.8 * alone


def test_enough_labels_can_do_without_the_builtin_model(stranger_labels):
    settings = replace(PRESETS["default"], pretrain_below=20)
    assert train.training_set(stranger_labels[:19], settings, 32).builtin is load_builtin()
    assert train.training_set(stranger_labels[:20], settings, 32).builtin is None


@pytest.mark.parametrize(
    "change",
    [
        lambda counts: np.clip(counts + 27, 0, 255).astype("u1"),
        lambda counts: np.clip(counts - 14, 0, 255).astype("u1"),
        lambda counts: np.clip(np.rint(counts * 1.25), 0, 255).astype("u1"),
        lambda counts: (16 * counts + 500).astype("u2"),
        lambda counts: (counts / 1e4 - 3).astype("f4"),
    ],
    ids=["brighter", "darker", "stretched", "12 bits", "decibels"],
)
def test_the_grey_scale_does_not_move_a_passed_height(change, stranger_model, stranger_sequences):
    def regreyed(sequence):
        return replace(sequence, load=lambda: change(sequence.load().astype(float)))

    seas = stranger_sequences[:20]
    changed = [(sea, list(map(regreyed, sequences))) for sea, sequences in seas]
    before, after = (
        rows(stranger_model, usable(each)).set_index("time") for each in (seas, changed)
    )
    passed = (after.hs / before.hs)[after.index[after.quality == PASS]]
    assert len(passed) >= 5
    assert passed.tolist() == pytest.approx([1] * len(passed), abs=0.03)


def test_a_model_survives_a_new_rotation_time_and_says_so(stranger_model):
    slower = usable(strangers_sequences(30, 3, replace(STRANGER, rotation_time_s=2.5)))
    table = rows(stranger_model, slower)
    assert relative_error(stranger_model, slower) < 0.13
    assert coverage(stranger_model, slower) >= 0.8
    assert (table.quality == SUSPECT).all()
    assert table.reason.str.contains("grid").all()


def test_another_receiver_falls_back_toward_the_builtin_model(
    stranger_model, stranger_fresh, stranger_labels, builtin
):
    imaging = Imaging(
        scattering=Scattering(tilt_exponent=2, spike_share=0.02),
        receiver=Receiver(law_exponent=0.5, span_db=40, pulses=12),
    )
    other = usable(strangers_sequences(30, 4, replace(STRANGER, imaging=imaging)))
    usual, changed = (rows(stranger_model, each) for each in (stranger_fresh, other))
    assert (changed.hs_high / changed.hs_low).mean() > 1.3 * (usual.hs_high / usual.hs_low).mean()
    assert coverage(stranger_model, other) >= 0.8
    unfamiliar = [t.reason.str.contains("partly uncalibrated").mean() for t in (usual, changed)]
    assert unfamiliar[0] < 0.1 < 0.8 < unfamiliar[1]

    # With labels that call for twice the built-in height, the way back to it shows.
    doubled = [replace(each, hs=2 * each.hs) for each in stranger_labels]
    model = fitted(doubled, station=STRANGER.station)
    usual, changed = (
        np.mean(heights(model, r) / heights(builtin, r)) for r in (stranger_fresh, other)
    )
    assert 1 < changed < 0.9 * usual


def test_a_height_stays_bounded_whatever_it_is_given(stranger_model, stranger_fresh, builtin):
    rng, recording = np.random.default_rng(0), stranger_fresh[0]
    for size in np.geomspace(0.1, 1e4, 12):
        shadows = recording.zones[0].shadows
        noise = (size * rng.normal(size=shadows.responses.shape)).astype("f4")
        wild = replace(recording.zones[0], shadows=replace(shadows, responses=noise))
        (ours,), (plain,) = (each.estimate([[wild]]).hs for each in (stranger_model, builtin))
        assert 0.1 < ours < 15
        assert ours == pytest.approx(plain, rel=0.5)
