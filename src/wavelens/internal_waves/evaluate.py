"""Scoring a model on labelled scenes."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL.Image import Image

from wavelens.arrays import Flags
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.internal_waves.dataset import Example, SceneStore
from wavelens.internal_waves.detector import Detector, wave_mask
from wavelens.internal_waves.metrics import count_pixels, scores
from wavelens.internal_waves.pictures import comparison, write_gallery
from wavelens.models.storage import StoredModel

ERROR = "1 - wave IoU"
GALLERY_COLUMNS = 4


def marked_scenes(
    model: StoredModel, scenes: pd.DataFrame, store: SceneStore
) -> Iterator[tuple[Example, Flags, Counter[str]]]:
    """Each row of the index, with the model's mask of it and the counts of its pixels."""
    detector = Detector.restore(model)
    for example in store.examples(scenes, detector.pixel_size_m):
        marked = wave_mask(detector.probability(example.contrast))
        yield example, marked, count_pixels(marked, example.waves, np.isfinite(example.contrast))


def evaluate(
    model: StoredModel, scenes: pd.DataFrame, store: SceneStore, figures: Path | None
) -> dict[str, float]:
    """Scores over all pixels of these rows of the index; and gallery.png, in `figures`."""
    total: Counter[str] = Counter()
    panels: dict[str, list[tuple[float, Image]]] = {"wave_iou": [], "false_alarm_share": []}
    for example, marked, counts in marked_scenes(model, scenes, store):
        total += counts
        if figures is not None:
            metric = "wave_iou" if example.waves.any() else "false_alarm_share"
            value = scores(counts)[metric]
            caption = f"{metric} {value:.4f}  {example.name}"
            panel = comparison(example.contrast, marked, example.waves, caption)
            panels[metric].append((value, panel))

    if figures is not None and len(scenes):
        by_iou, by_alarms = (
            [panel for _, panel in sorted(ranked, key=lambda pair: -pair[0])]
            for ranked in panels.values()
        )
        kind = "simulated scenes" if scenes["simulated"].all() else "scenes"
        best = min(GALLERY_COLUMNS, (len(by_iou) + 1) // 2)
        rows = {
            f"Best {kind}": by_iou[:best],
            f"Worst {kind}": by_iou[best:][::-1][:GALLERY_COLUMNS],
            f"Worst wave-free {kind}": by_alarms[:GALLERY_COLUMNS],
        }
        write_gallery(figures / "gallery.png", rows)
    return scores(total)


def score(model: StoredModel, scenes: pd.DataFrame, store: SceneStore) -> Scores:
    """For promotion. A scene is a block."""
    counts = [each for _, _, each in marked_scenes(model, scenes, store)]
    pixels = pd.DataFrame(counts, scenes.scene, ["tp", "fp", "fn", "false_alarms", "wave_free"])
    pixels = pixels.fillna(0).astype(float)

    def measure(name: str, loss: pd.Series, weight: pd.Series) -> Measure:
        return Measure(name, pd.DataFrame({"block": loss.index, "loss": loss, "weight": weight}))

    waves, calm = pixels.tp + pixels.fn, pixels[pixels.wave_free > 0]
    return Scores(
        error=measure(ERROR, pixels.fp + pixels.fn, waves + pixels.fp),
        baseline=measure("marking nothing", waves, waves),
        guarded=measure("false alarms", calm.false_alarms, calm.wave_free),
        simulated=model.card["simulated"],
    )
