from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wavelens.evaluation.promotion import Measure, Scores, decide, paired_interval
from wavelens.evaluation.settings import PromotionSettings


def scores(calm, storm=(), simulated=False):
    """One error a block; the baseline's is always 1."""

    def rmse(name, errors, first=0):
        blocks = first + np.arange(len(errors))
        parts = pd.DataFrame({"block": blocks, "loss": np.square(errors), "weight": 1}, blocks)
        return Measure(name, parts, root=True)

    errors = [*calm, *storm]
    floor = rmse("the mean", np.ones(len(errors)))
    return Scores(rmse("RMSE", errors), floor, rmse("high seas", storm, len(calm)), simulated)


def decision(challenger, champion=None):
    return decide(challenger, champion, PromotionSettings())


@pytest.mark.parametrize(("error", "promoted"), [(0.5, True), (0.9, False), (np.nan, False)])
def test_a_first_champion_must_clearly_beat_the_baseline(error, promoted):
    assert decision(scores([error] * 9)).promote == promoted


@pytest.mark.parametrize(("error", "promoted"), [(0.25, True), (0.3, False), (0.35, False)])
def test_a_challenger_must_be_better(error, promoted):
    assert decision(scores([error] * 9), scores([0.3] * 9)).promote == promoted


@pytest.mark.parametrize(
    ("calm", "storm", "promoted"), [(0.2, 0.3, True), (0.4, 0.3, False), (0.1, 0.5, False)]
)
def test_a_model_that_is_worse_than_the_built_in_one_is_not_promoted(calm, storm, promoted):
    challenger = replace(scores([calm] * 30, [storm]), builtin=scores([0.3] * 30, [0.3]))
    assert decision(challenger).promote == promoted


def test_one_lucky_block_is_not_enough():
    assert not decision(scores([0.0] + [0.31] * 9), scores([0.3] * 10)).promote


def test_gains_in_calms_do_not_buy_losses_in_storms():
    result = decision(scores([0.1] * 60, [0.6] * 3), scores([0.4] * 60, [0.5] * 3))
    assert not result.promote
    assert "high seas worse" in str(result)


def test_too_few_storms_are_reported_as_unverified():
    result = decision(scores([0.1] * 60, [0.6]), scores([0.4] * 60, [0.5]))
    assert result.promote
    assert "high seas unverified" in str(result)


def test_only_examples_that_both_can_be_judged_on_count():
    champion = scores([0.3] * 5)
    assert not decision(scores([0.4] * 5 + [0.0] * 20), champion).promote
    assert decision(scores([0.4] * 5), replace(champion, unable="another grid")).promote


def test_a_simulated_model_never_displaces_a_real_one():
    assert not decision(scores([0.1] * 9, simulated=True), scores([0.5] * 9)).promote
    assert decision(scores([0.5] * 9), scores([0.1] * 9, simulated=True)).promote


@pytest.mark.parametrize(("classical", "promoted"), [(0.55, True), (0.45, False)])
def test_a_first_champion_must_beat_the_classical_method_too(classical, promoted):
    challenger = replace(scores([0.5] * 9), classical=scores([classical] * 9).error)
    assert decision(challenger).promote == promoted


def test_a_paired_interval_ignores_what_both_share_and_counts_the_seeds():
    blocks = np.linspace(0.1, 0.9, 20)

    def interval(*factors):
        return paired_interval([scores(f * blocks).error for f in factors], [scores(blocks).error])

    difference, low, high = interval(1.02)
    assert 0 < low < difference == pytest.approx(0.02 * np.sqrt(np.mean(blocks**2)))
    assert difference < high < 0.015
    assert interval(0.9, 1.14)[1] < 0 < interval(0.9, 1.14)[2]
