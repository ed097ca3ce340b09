import numpy as np
import pytest

from wavelens.evaluation.metrics import banded_height_errors


def test_errors_of_a_worked_example():
    errors = banded_height_errors(np.array([1.5, 2.0, 3.0, 4.5]), np.array([1.0, 2.5, 3.0, 3.5]))
    expected = {"rmse": 0.375**0.5, "bias": 0.25, "mae": 0.5, "scatter_index": 0.3125**0.5 / 2.5}
    expected |= {"correlation": 3.75 / (5.25 * 3.5) ** 0.5, "low_rmse": 0.5, "medium_bias": 0.5}
    expected |= {"count": 4, "low_count": 2, "medium_count": 2, "high_count": 0}
    assert {name: errors[name] for name in expected} == pytest.approx(expected)
    assert "high_rmse" not in errors
