"""Scores of scenes, set out for people."""

from typing import Any

import numpy as np
import pandas as pd

from wavelens.evaluation.report import Section, cells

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


def summarise(metrics: dict[str, float]) -> str:
    """The scores in a few lines, for the terminal."""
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
    """The report's table of scores, and its gallery."""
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


def training_section(card: dict[str, Any]) -> Section:
    share = card.get("moved_share", 1)
    judges = "Cross-validation" if "out_of_fold" in card else "Validation"
    if not share:
        outcome = "found no clear gain that cost no false alarms, so the first weights are kept"
    else:
        outcome = f"chose the weights that lie {share:.0%} of the way from the first to the trained"
    return Section("Training", f"{judges} {outcome}.")


def data_section(scenes: pd.DataFrame) -> Section:
    sides = scenes.groupby("split").wave_share.agg(
        scenes="size", **{"with waves": np.count_nonzero, "share of pixels": "mean"}
    )
    tables = [cells(sides.rename_axis("Split"))]
    return Section("Data", "Scenes that passed the checks.", tables=tables)
