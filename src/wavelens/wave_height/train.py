"""Fit an estimator to labelled recordings, and calibrate its intervals."""

import math
from collections.abc import Sequence

import numpy as np

from wavelens.evaluation.intervals import conformal_width
from wavelens.radar.formats.source import Station
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ExtractSettings
from wavelens.training.loop import NO_CALLBACKS, Callbacks, Epoch
from wavelens.training.splits import folds_of
from wavelens.wave_height.builtin import Builtin, load_builtin
from wavelens.wave_height.card import HeightCard, IntervalWidths
from wavelens.wave_height.estimators import estimator_for
from wavelens.wave_height.estimators.base import Estimator, TrainingSet
from wavelens.wave_height.estimators.calibrated_spt import CalibratedSpt
from wavelens.wave_height.estimators.snr import fit_lines, snr_rows
from wavelens.wave_height.familiarity import watched_ranges
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.records import Labelled, zone_labels
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import Tokens

MOST_ZONES = 4  # intervals have a width for each number of zones up to this
MOST_FOR_INTERVALS = 1500  # recordings
MOST_FOR_ANTENNA = 100
FIRST_RANGE_OVER_HEIGHT = 40  # from which an unknown antenna's height is sought


def train(
    labelled: Sequence[Labelled],
    settings: Settings,
    station: Station,
    extract: ExtractSettings,
    callbacks: Callbacks = NO_CALLBACKS,
) -> tuple[HeightModel, list[Epoch]]:
    """Train a station's wave-height model.

    Args:
        labelled: Recordings, each with its `block` and a `split` of train or validation.
        settings: Which model, and how to train it.
        station: How the recordings were read, which the model's card keeps.
        extract: How they were extracted, which it keeps too.
        callbacks: The checkpoint, and what to call after each epoch.

    Returns:
        The model, and each epoch's loss and validation RMSE in metres.
    """
    data = training_set(labelled, settings, station.site.antenna_height_m)
    estimator, by_fold, history = estimator_for(settings).fit(data, callbacks)
    records, hs = [record for each in labelled for record in each.zones], data.zone_hs
    card = HeightCard(
        simulated=any(record.simulated for record in records),
        settings=settings,
        builtin_settings=data.builtin.card.settings if data.builtin else None,
        pretrained=data.builtin is not None,
        site=station.site,
        radar=station.radar,
        extract=extract,
        antenna_height_m=data.antenna_height_m,
        grids=_distinct([record.grid for record in records]),
        hs_range=(float(hs.min()), float(hs.max())),
        hs_mean=float(hs.mean()),
        watched_ranges=watched_ranges(records, settings),
        snr=fit_lines(snr_rows(data.recordings), hs),
        interval_widths=_interval_widths(by_fold, data),
    )
    return HeightModel(card, estimator), history


def training_set(
    labelled: Sequence[Labelled], settings: Settings, antenna_height_m: float | None
) -> TrainingSet:
    """Deal the recordings into folds, and choose the built-in model and the antenna's height."""
    few = settings.pretrain_below is None or len(labelled) < settings.pretrain_below
    builtin = load_builtin() if few and estimator_for(settings) is CalibratedSpt else None
    block, split = np.array([e.block for e in labelled]), np.array([e.split for e in labelled])
    fold = folds_of(block, split, settings.members)
    antenna_height_m = antenna_height_m or _likely_antenna_height_m(labelled, builtin)
    return TrainingSet(labelled, fold, settings, antenna_height_m, builtin)


def _likely_antenna_height_m(labelled: Sequence[Labelled], builtin: Builtin | None) -> float:
    """The one at which the built-in model's heights are about right; without it, any will do."""
    some = labelled[:: math.ceil(len(labelled) / MOST_FOR_ANTENNA)]
    height_m = max(some[0].zones[0].grid.range_m, 400) / FIRST_RANGE_OVER_HEIGHT
    for _ in range(3 if builtin else 0):
        assert builtin is not None
        tokens = Tokens.of([each.zones for each in some], builtin.card.settings, height_m)
        estimated = builtin.heights.heights(tokens).log_hs.exp().numpy()
        height_m *= float(np.median(zone_labels(some) / estimated))
    return round(height_m, 1)


def _distinct(grids: Sequence[Grid]) -> list[Grid]:
    """One for each place and way of sampling it."""
    kept: list[Grid] = []
    for grid in dict.fromkeys(grids):
        if not any(k.samples_like(grid) and k.is_near(grid.east_m, grid.north_m) for k in kept):
            kept.append(grid)
    return kept


def _interval_widths(by_fold: Sequence[Estimator], data: TrainingSet) -> IntervalWidths:
    """From each fold's errors under the estimator that left it out."""
    held_out: list[int] = np.flatnonzero(data.fold < len(by_fold)).tolist()
    held_out = held_out[:: math.ceil(len(held_out) / MOST_FOR_INTERVALS)]
    zone_widths, recording_widths = [], []
    for count in range(1, MOST_ZONES + 1):
        numbers = [n for n in held_out if len(data.labelled[n].zones) >= count]
        if not numbers:
            break
        hs, difficulty = np.empty((2, len(numbers), count))
        for fold in np.unique(data.fold[numbers]):
            rows = np.flatnonzero(data.fold[numbers] == fold)
            # Each recording starts at another zone, so that all combinations take part.
            turned = [np.roll(np.array(data.labelled[numbers[row]].zones), row) for row in rows]
            estimates = by_fold[fold].estimate([list(zones[:count]) for zones in turned])
            hs[rows] = estimates.hs.reshape(-1, count)
            difficulty[rows] = estimates.difficulty.reshape(-1, count)

        measured = np.array([data.labelled[n].hs for n in numbers])
        blocks = len({data.labelled[n].block for n in numbers})
        zone_widths.append(conformal_width(hs, measured[:, None], difficulty, blocks))
        whole = hs.mean(axis=1), measured, difficulty.mean(axis=1)
        recording_widths.append(conformal_width(*whole, blocks))
    return IntervalWidths(_never_rising(zone_widths), _never_rising(recording_widths))


def _never_rising(widths: list[float]) -> list[float]:
    """Fewer zones never give a narrower interval, whatever chance made of the sample."""
    return [max(widths[count:]) for count in range(len(widths))]
