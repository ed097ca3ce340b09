import numpy as np

from wavelens.pipeline.confirmation import confirm


def test_the_best_of_three_equals_is_seldom_taken_for_a_gain():
    studies = np.random.default_rng(0).normal(0.2, 0.02, (1000, 4, 3))
    assert np.mean([confirm(errors[0], errors[1:]).is_clear for errors in studies]) < 0.06


def test_a_gain_must_be_more_than_a_trifle_however_steady():
    assert not confirm([0.1934] * 3, [[0.1931] * 3]).is_clear


def test_a_clear_gain_is_found_beside_a_training_that_diverged():
    verdict = confirm([0.20, 0.21, 0.19], [[0.1, np.inf, 0.1], [0.15, 0.16, 0.14]])
    assert (verdict.best, verdict.is_clear) == (1, True)
