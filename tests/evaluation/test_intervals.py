import numpy as np
import pytest

from wavelens.evaluation.intervals import conformal_width


@pytest.mark.parametrize("count", [20, 200])
def test_intervals_cover_nine_in_ten_whatever_the_difficulty(count):
    rng = np.random.default_rng(0)
    difficulty = rng.uniform(0.5, 4, (400, count + 1))
    ratios = np.exp(0.05 * difficulty * rng.standard_t(4, difficulty.shape))
    inside = [
        abs(np.log(ratio[0])) <= hard[0] * conformal_width(ratio[1:], 1, hard[1:], count)
        for ratio, hard in zip(ratios, difficulty, strict=True)
    ]
    assert 0.87 < np.mean(inside) < 0.97


def test_too_few_errors_give_a_generous_interval():
    assert conformal_width(np.exp([0.1, -0.2]), 1, 1, 2) == pytest.approx(0.4)
