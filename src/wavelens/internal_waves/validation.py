"""Counting a detector's hits and misses on scenes that it has not learnt."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wavelens.internal_waves.crops import IGNORED, WAVE, Crop, simulated_crop, with_packets
from wavelens.internal_waves.dataset import Example, SceneStore
from wavelens.internal_waves.detector import Detector
from wavelens.internal_waves.metrics import count_areas

COUNTS = ["tp", "fp", "fn", "false_alarms", "wave_free"]
DRAWN_ON_PX = 384
OTHER_SEAS, OTHER_SEAS_SEED = 24, 2**31  # a seed that no training uses


@dataclass(frozen=True)
class Validator:
    store: SceneStore
    # With no labelled wave, only simulated ones can show that a model still finds any.
    draws_waves: bool

    @classmethod
    def of(cls, scenes: pd.DataFrame, store: SceneStore) -> "Validator":
        return cls(store, not scenes.wave_share.any())

    def counts(self, detector: Detector, scenes: pd.DataFrame, pixel_size_m: float) -> pd.DataFrame:
        """A row of COUNTS for each of these rows of the index."""
        rows = [
            count_detections(detector, self._versions(example))
            for example in self.store.examples(scenes, pixel_size_m)
        ]
        return pd.DataFrame(rows, scenes.index, COUNTS).fillna(0).astype(float)

    def _versions(self, example: Example) -> Iterator[Example]:
        yield example
        if self.draws_waves:
            side = min(*example.waves.shape, DRAWN_ON_PX)
            middle = tuple(slice((n - side) // 2, (n + side) // 2) for n in example.waves.shape)
            rng = np.random.default_rng(list(example.name.encode(errors="replace")))
            background = Crop.of(
                example.contrast[middle], example.waves[middle], example.unlabelled[middle]
            )
            yield _as_example(with_packets(rng, background))


def count_detections(detector: Detector, examples: Iterable[Example]) -> Counter[str]:
    total: Counter[str] = Counter()
    for example in examples:
        marked = detector.detect(example.contrast).mask
        total += count_areas(marked, example.waves, example.judged)
    return total


def other_seas() -> list[Example]:
    """Simulated scenes without waves, whose look-alikes a project's own may lack."""
    generators = (np.random.default_rng([OTHER_SEAS_SEED, n]) for n in range(OTHER_SEAS))
    return [_as_example(simulated_crop(rng, 256, packets=0)) for rng in generators]


def wave_error(counts: pd.DataFrame) -> float:
    """One minus the wave IoU."""
    wrong = counts.fp.sum() + counts.fn.sum()
    return float(wrong / max(wrong + counts.tp.sum(), 1))


def _as_example(crop: Crop) -> Example:
    contrast = np.where(crop.contrast == 0, np.nan, crop.contrast).astype(np.float32)
    return Example("simulated", "simulated", contrast, crop.label >= WAVE, crop.label == IGNORED)
