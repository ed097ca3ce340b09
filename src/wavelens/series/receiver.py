"""A change in the radar, noticed without a buoy: a lasting step in what its receiver gives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

ROWS = 300  # that are looked through
SIDE = 10  # rows before a step, and after it
SPREADS = 6.0  # of the usual difference between two such runs of rows

# Each trait in words, and the smallest step that counts. Grey levels are shares of the brightness.
TRAITS = {
    "shadow_level": ("the level of its shadows", 0.08),
    "brightness": ("its brightness", 0.15),
    "calibration": ("its height against the built-in model's", 0.15),
}


@dataclass(frozen=True)
class Step:
    time_ms: int  # of the first row after it
    description: str


def latest_step(rows: pd.DataFrame) -> Step | None:
    """The last sudden, lasting change in the receiver's traits, in usable rows by time.

    Weather changes those traits too, but seldom between two rows.
    """
    steps = []
    for trait, (words, smallest) in TRAITS.items():
        known = rows.dropna(subset=trait)
        if trait == "calibration" and len(known):  # a new champion is a step of our own making
            known = known[known.model_version == known.model_version.iloc[-1]]
        if len(known) >= 3 * SIDE:
            scale = 1 if trait == "calibration" else abs(known.brightness.median()) or 1
            if found := _largest_step(known[trait] / scale, smallest):
                place, size = found
                change = f"{words} {'rose' if size > 0 else 'fell'} by {abs(size):.0%}"
                steps.append(Step(int(known.time_ms.iloc[place]), change))
    return max(steps, key=lambda step: step.time_ms, default=None)


def _largest_step(values: pd.Series, smallest: float) -> tuple[int, float] | None:
    """Where every value after lies well clear of every one before, and the size of that step."""
    runs = np.lib.stride_tricks.sliding_window_view(values.to_numpy(), SIDE)
    before, after = runs[:-SIDE], runs[SIDE:]
    sizes = np.median(after, axis=1) - np.median(before, axis=1)
    gaps = np.maximum(
        after.min(axis=1) - before.max(axis=1), before.min(axis=1) - after.max(axis=1)
    )
    scatter = np.median(np.abs(np.diff(values)))
    clear = (np.abs(sizes) > max(smallest, SPREADS * scatter)) & (gaps > np.abs(sizes) / 2)
    if not clear.any():
        return None
    last = int(np.flatnonzero(clear)[-1])
    return last + SIDE, float(sizes[last])
