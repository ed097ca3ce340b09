"""Whether a challenger should replace the champion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wavelens.common.arrays import Array
from wavelens.evaluation.settings import PromotionSettings

RESAMPLES = 2000
ROUNDING = 1e-4  # by which the same weights may differ between devices
PROMOTED = "Promoted"


@dataclass(frozen=True)
class Measure:
    """An error that is a ratio of sums, such as squared errors over their count."""

    name: str
    parts: pd.DataFrame  # per test example, indexed by it: block, loss and weight
    root: bool = False

    def value(self, sums: Array | None = None) -> Array:
        """The error over all the examples, or from (..., 2) sums of loss and weight."""
        if sums is None:
            sums = self.parts[["loss", "weight"]].to_numpy().sum(axis=0)
        ratio: Array = sums[..., 0] / np.maximum(sums[..., 1], 1e-12)
        return np.sqrt(ratio) if self.root else ratio


@dataclass(frozen=True)
class Scores:
    error: Measure
    baseline: Measure  # the same error, of the method that a champion must clearly beat
    guarded: Measure  # the error that must not get worse
    simulated: bool
    classical: Measure | None = None  # the same error, of a method that it must merely beat
    unable: str = ""  # why the model cannot take the data at all
    builtin: "Scores | None" = None  # the built-in model's, which it must be no worse than


@dataclass(frozen=True)
class Decision:
    promote: bool
    reasons: list[str]

    def __str__(self) -> str:
        return f"{PROMOTED if self.promote else 'Not promoted'}: {'; '.join(self.reasons)}."


@dataclass(frozen=True)
class Comparison:
    challenger: float
    champion: float
    chance_better: float
    blocks: int


def compare(challenger: Measure, champion: Measure) -> Comparison:
    """A paired bootstrap over the blocks of the examples that both have.

    Neighbours in a block share their errors, so whole blocks are resampled.
    """
    shared = challenger.parts.index.intersection(champion.parts.index)
    ours, theirs = (
        measure.parts.loc[shared].groupby("block")[["loss", "weight"]].sum().to_numpy(float)
        for measure in (challenger, champion)
    )
    blocks = len(ours)
    if not blocks:
        return Comparison(np.nan, np.nan, 0, 0)
    counts = np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    new, old = challenger.value(counts @ ours), champion.value(counts @ theirs)
    return Comparison(
        float(challenger.value(ours.sum(axis=0))),
        float(champion.value(theirs.sum(axis=0))),
        float(np.mean(new < old)),
        blocks,
    )


def paired_interval(
    ours: Sequence[Measure], theirs: Sequence[Measure]
) -> tuple[float, float, float]:
    """Our mean error less theirs, and its 95% interval. Each has a measure for each of its seeds.

    Both meet the same resamples of the blocks, and each a resample of its own seeds.
    """
    sums = [each.parts.groupby("block")[["loss", "weight"]].sum() for each in (*ours, *theirs)]
    blocks, rng = pd.concat(sums, axis=1, join="inner").index, np.random.default_rng(0)
    counts = rng.multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)), RESAMPLES)
    counts[0] = 1  # the test as it is
    errors = np.array([ours[0].value(counts @ each.loc[blocks].to_numpy(float)) for each in sums])

    def mean_over_seeds(by_seed: Array) -> Array:
        drawn = rng.integers(len(by_seed), size=by_seed.shape)
        drawn[:, 0] = range(len(by_seed))
        mean: Array = np.take_along_axis(by_seed, drawn, axis=0).mean(axis=0)
        return mean

    differences = mean_over_seeds(errors[: len(ours)]) - mean_over_seeds(errors[len(ours) :])
    low, high = np.quantile(differences, [0.025, 0.975])
    return float(differences[0]), float(low), float(high)


def decide(challenger: Scores, champion: Scores | None, settings: PromotionSettings) -> Decision:
    """Whether to promote, and why. The challenger must beat the baselines, then the champion."""
    error, floor = challenger.error, challenger.baseline
    if not floor.parts.weight.any():
        return Decision(
            False, ["the test split cannot judge it; `wavelens promote` overrules this"]
        )
    against_floor = f"{error.name} {error.value():.3f} against {floor.value():.3f} for {floor.name}"
    if not error.value() < (1 - settings.baseline_margin) * floor.value():
        return Decision(False, [f"{against_floor}, which is not clearly better"])
    if classical := challenger.classical:
        against_floor += f" and {classical.value():.3f} for {classical.name}"
        if not error.value() < classical.value():
            return Decision(False, [f"{against_floor}, which is no better"])
    if builtin := challenger.builtin:
        against_floor += f" and {builtin.error.value():.3f} for the built-in model"
        if error.value() > builtin.error.value() + ROUNDING:
            return Decision(False, [f"{against_floor}, which is better"])
        own, theirs = challenger.guarded.value(), builtin.guarded.value()
        if own > theirs * (1 + settings.guarded_margin) + ROUNDING:
            cause = f"{challenger.guarded.name} {own:.3g} against the built-in model's {theirs:.3g}"
            return Decision(False, [cause])
    if champion is None:
        return Decision(True, [against_floor])
    if challenger.simulated and not champion.simulated:
        return Decision(False, ["it learnt from simulated data, and the champion from real data"])
    if champion.simulated and not challenger.simulated:
        return Decision(True, [against_floor, "the champion learnt from simulated data"])
    if champion.unable:
        return Decision(True, [against_floor, champion.unable])

    overall = compare(error, champion.error)
    if not overall.blocks:
        return Decision(False, ["the champion has learnt from every test block, so none can judge"])
    reasons = [
        f"{error.name} {overall.challenger:.3f} against the champion's {overall.champion:.3f}",
        f"better in {overall.chance_better:.0%} of resamples of {overall.blocks} test blocks "
        f"({settings.confidence:.0%} needed)",
    ]
    better = overall.challenger < overall.champion and overall.chance_better >= settings.confidence

    name = challenger.guarded.name
    guarded = compare(challenger.guarded, champion.guarded)
    if guarded.blocks < settings.fewest_guarded_blocks:
        return Decision(
            better, [*reasons, f"{name} unverified: {guarded.blocks} test blocks hold any"]
        )
    worse = guarded.challenger > guarded.champion * (1 + settings.guarded_margin)
    verdict = "worse" if worse else "no worse"
    reasons.append(f"{name} {verdict}, {guarded.challenger:.3g} against {guarded.champion:.3g}")
    return Decision(better and not worse, reasons)
