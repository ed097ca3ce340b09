from dataclasses import replace

import numpy as np
import pytest
from seas import sequence_of, simulated

from wavelens.radar.extraction import extract_points
from wavelens.radar.gpu import batched_points
from wavelens.radar.settings import ExtractSettings
from wavelens.training.devices import pick_device


def test_batches_give_the_points_of_the_plain_path_whatever_the_grid():
    rng, settings = np.random.default_rng(0), ExtractSettings(points=50)
    spiked = rng.random((17, 20, 30)) ** 30
    sequences = [
        simulated(zone=1),
        simulated(zone=2),
        simulated(fault="dropped"),
        sequence_of(spiked),
        sequence_of(spiked - 0.01),
        replace(sequence_of(spiked), seconds=np.arange(17) * 2.5 + np.r_[0, rng.random(16) / 2]),
    ]
    batched = batched_points(sequences, settings, pick_device())
    for sequence, record in zip(sequences, batched, strict=True):
        plain = extract_points(sequence, settings)
        assert replace(record, points=None) == replace(plain, points=None)
        assert record.points[:20] == pytest.approx(plain.points[:20], rel=1e-3)
