"""Scoring a model on labelled scenes."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL.Image import Image

from wavelens.evaluation.report import Section
from wavelens.internal_waves.dataset import Example, load_examples
from wavelens.internal_waves.detector import Detector, wave_mask
from wavelens.internal_waves.metrics import count_pixels, scores
from wavelens.internal_waves.pictures import comparison, write_gallery
from wavelens.models.storage import StoredModel
from wavelens.sar.arrays import Flags

GALLERY_COLUMNS = 4
SUMMARY = {
    "Waves": {
        "wave_iou": "IoU",
        "wave_precision": "precision",
        "wave_recall": "recall",
        "wave_f1": "F1",
        "crest_f1": "crest-line F1",
    },
    "The paper's metrics": {
        "paper_miou": "MIoU",
        "paper_fwiou": "FWIoU",
        "paper_accuracy": "accuracy",
        "paper_precision": "precision",
        "paper_f1": "F1",
    },
}


def marked_scenes(
    model: StoredModel, scenes: pd.DataFrame, raw_sar: Path
) -> Iterator[tuple[Example, Flags, Counter[str]]]:
    """Each row of the index, with the model's mask of it and the counts of its pixels."""
    detector = Detector.restore(model)
    for example in load_examples(scenes, raw_sar, detector.pixel_size_m):
        marked = wave_mask(detector.probability(example.contrast))
        yield example, marked, count_pixels(marked, example.waves, np.isfinite(example.contrast))


def evaluate(
    model: StoredModel, scenes: pd.DataFrame, raw_sar: Path, figures: Path | None
) -> dict[str, float]:
    """Scores over all pixels of these rows of the index; and gallery.png, in `figures`."""
    total: Counter[str] = Counter()
    panels: dict[str, list[tuple[float, Image]]] = {"wave_iou": [], "false_alarm_share": []}
    for example, marked, counts in marked_scenes(model, scenes, raw_sar):
        total += counts
        if figures is not None:
            metric = "wave_iou" if example.waves.any() else "false_alarm_share"
            score = scores(counts)[metric]
            caption = f"{metric} {score:.4f}  {example.name}"
            panels[metric].append(
                (score, comparison(example.contrast, marked, example.waves, caption))
            )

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


def summarise(metrics: dict[str, float]) -> str:
    lines = [f"Scenes: {metrics['count']:.0f}."]
    for group, names in SUMMARY.items():
        if shown := [
            f"{word} {metrics[name]:.3f}" for name, word in names.items() if name in metrics
        ]:
            lines.append(f"{group}: {', '.join(shown)}.")
    if "false_alarm_share" in metrics:
        lines.append(f"False alarms: {metrics['false_alarm_share']:.3%} of wave-free scenes.")
    return "\n".join(lines)


def sections(metrics: dict[str, float]) -> list[Section]:
    if not metrics["count"]:
        return [Section("Scores", "No scene fell to the test split.")]
    tables = [
        [[group, ""], *([word, f"{metrics[n]:.3f}"] for n, word in names.items() if n in metrics)]
        for group, names in SUMMARY.items()
    ]
    if "false_alarm_share" in metrics:
        tables[0].append(["false alarms, wave-free scenes", f"{metrics['false_alarm_share']:.3%}"])
    text = (
        f"Over all pixels of {metrics['count']:.0f} test scenes. The paper's precision and F1 are "
        "those of the background, so marking nothing scores near 1 on them."
    )
    return [Section("Scores", text, tables=tables), Section("Gallery", figure="gallery.png")]
