"""Scores of a segmentation, from pixel counts that add up over scenes."""

from collections import Counter

import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from wavelens.common.arrays import Flags

CREST_TOLERANCE_PX = 3


def count_areas(marked: Flags, truth: Flags, valid: Flags) -> Counter[str]:
    """True and false positives and negatives, in pixels; and a wave-free scene's false alarms."""
    marked, truth = marked & valid, truth & valid
    counts = {
        "tp": (marked & truth).sum(),
        "fp": (marked & ~truth).sum(),
        "fn": (~marked & truth).sum(),
        "tn": (valid & ~marked & ~truth).sum(),
    }
    if not truth.any():
        counts |= {"wave_free": valid.sum(), "false_alarms": marked.sum()}
    return Counter({name: int(count) for name, count in counts.items()})


def count_pixels(marked: Flags, truth: Flags, valid: Flags) -> Counter[str]:
    """The counts of `count_areas`, and those of the pixels on the crests' centre lines."""
    marked, truth = marked & valid, truth & valid
    marked_line, true_line = np.argwhere(skeletonize(marked)), np.argwhere(skeletonize(truth))
    distances = (
        KDTree(line).query(other, distance_upper_bound=CREST_TOLERANCE_PX + 0.01)[0]
        for line, other in ((true_line, marked_line), (marked_line, true_line))
    )
    near_truth, near_marked = (np.isfinite(distance).sum() for distance in distances)
    return count_areas(marked, truth, valid) + Counter(
        line_marked=len(marked_line),
        line_true=len(true_line),
        line_correct=int(near_truth),
        line_found=int(near_marked),
    )


def scores(counts: Counter[str]) -> dict[str, float]:
    """Every score that the counts define. Wave scores need a labelled wave."""
    tp, fp, fn, tn = (counts[name] for name in ("tp", "fp", "fn", "tn"))
    total = tp + fp + fn + tn
    ratios: dict[str, tuple[float, float]] = {
        "false_alarm_share": (counts["false_alarms"], counts["wave_free"]),
        # The paper's precision and F1 are those of the background class.
        "paper_accuracy": (tp + tn, total),
        "paper_precision": (tn, tn + fn),
        "paper_f1": (2 * tn, 2 * tn + fp + fn),
    }
    if tp + fn:
        wave_iou, sea_iou = tp / (tp + fp + fn), tn / max(tn + fp + fn, 1)
        precision = counts["line_correct"] / max(counts["line_marked"], 1)
        recall = counts["line_found"] / max(counts["line_true"], 1)
        ratios |= {
            "wave_iou": (wave_iou, 1),
            "wave_precision": (tp, tp + fp),
            "wave_recall": (tp, tp + fn),
            "wave_f1": (2 * tp, 2 * tp + fp + fn),
            "crest_f1": (2 * precision * recall, precision + recall or 1),
            "paper_miou": (wave_iou + sea_iou, 2),  # equation 9
            "paper_fwiou": ((tp + fn) * wave_iou + (tn + fp) * sea_iou, total),  # equation 11
        }
    return {name: part / whole for name, (part, whole) in sorted(ratios.items()) if whole}
