import os
import time

import pytest

from wavelens.common.parallel import in_workers
from wavelens.errors import WavelensError


def test_workers_keep_the_order():
    assert list(in_workers(abs, range(0, -99, -1), workers=2, batch=4)) == list(range(99))


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(WavelensError, match="worker died"):
        list(in_workers(os._exit, [1, 1], workers=2))


def test_a_failure_does_not_wait_for_the_other_workers():
    # Waiting for the second item would outlast any test run.
    with pytest.raises(ValueError, match="non-negative"):
        list(in_workers(time.sleep, [-1, 10**6], workers=2))
