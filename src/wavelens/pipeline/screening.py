"""Test a batch of labels against what the radar saw, before it is believed.

There are two reference estimates: the champion's, and that of the radar's own signal, which ignores
brightness. A changed receiver misleads only the first, so labels are suspect only when neither
supports them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wavelens.buoy.matching import MatchSettings, match_labels
from wavelens.common.arrays import Array
from wavelens.radar.record import Record
from wavelens.wave_height.features import SIGNAL_POINTS, ZoneView

FEWEST_TO_CALIBRATE = 40
FEWEST_FOR_SHAPE = 12
WIDEST_SCALE = 1.7  # feet are 3.3 times metres; a storm beyond training reads up to 1.5 low
WIDEST_SCALE_OF_FEW = 2.3  # for a label or two, as an hourly download brings
CHANGING_SEA = 0.2  # the spread of log height, above which a batch must follow the radar
LOWEST_CORRELATION = 0.4
LAGS_H = [hours for hours in range(-14, 15) if hours]
LAG_EVIDENCE = 10.0  # twice the log likelihood ratio; chance rarely gives the best of the lags 10


def signal_traits(records: Sequence[Record]) -> Array:
    """Per sequence: 1, log SNR, mean log wavenumber, and how squarely the waves are seen."""
    traits = np.ones((len(records), 4))
    for row, record in zip(traits, records, strict=True):
        view = ZoneView.of(record, "raw", SIGNAL_POINTS)
        share = view.power / view.power.sum()
        row[1:] = view.log_snr, share @ np.log(view.k), share @ view.look_cosine() ** 2
    return traits


def signal_log_heights(traits: Array, known_traits: Array, known_hs: Array) -> tuple[Array, bool]:
    """Log heights by a linear fit to the labels so far, and whether there were enough to fit."""
    if len(known_hs) < FEWEST_TO_CALIBRATE:
        return traits[:, 1] / 4, False
    return traits @ np.linalg.lstsq(known_traits, np.log(known_hs))[0], True


def objection(
    batch: pd.DataFrame, references: pd.DataFrame, scaled: Sequence[str], settings: MatchSettings
) -> str | None:
    """What is wrong with the labels, if anything shows.

    `references` has a column of log heights for each, by the recordings' times. Those named in
    `scaled` are in metres; the others only rise and fall with the sea.
    """
    buoy = _log_labels(batch, references.index, settings).dropna()
    seen = references.loc[buoy.index]
    if len(buoy) and scaled:
        excess = min(((buoy - seen[name]).median() for name in scaled), key=abs)
        if abs(excess) > np.log(WIDEST_SCALE if len(buoy) > 2 else WIDEST_SCALE_OF_FEW):
            return f"its heights are {np.exp(excess):.2g} times what the radar sees: another unit?"
    if len(buoy) < FEWEST_FOR_SHAPE or not buoy.std() or not seen.std().all():
        return None

    correlations = seen.corrwith(buoy)
    best = references["champion" if "champion" in references else "signal"]
    if lag_h := best_lag_h(batch, best, settings):
        return f"{describe_lag(lag_h)}: another time zone?"
    changing = max(buoy.std(), seen[list(scaled)].std().min() if scaled else 0) > CHANGING_SEA
    if changing and correlations.max() < LOWEST_CORRELATION:
        return f"its heights do not follow the radar's (correlation {correlations.max():.2f})"
    return None


def best_lag_h(batch: pd.DataFrame, reference: pd.Series, settings: MatchSettings) -> int:
    """By how many hours the labels' clock is clearly ahead of the radar's; or 0."""
    given = _log_labels(batch, reference.index, settings)
    evidence = {
        hours: _lag_evidence(reference, given, _log_labels(batch, reference.index, settings, hours))
        for hours in LAGS_H
    }
    lag_h = max(evidence, key=evidence.__getitem__)
    return lag_h if evidence[lag_h] > LAG_EVIDENCE else 0


def describe_lag(hours: int) -> str:
    ahead = "ahead of" if hours > 0 else "behind"
    return (
        f"its clock seems {abs(hours)} {'hour' if abs(hours) == 1 else 'hours'} {ahead} the radar's"
    )


def _log_labels(
    batch: pd.DataFrame, times: pd.DatetimeIndex, settings: MatchSettings, shift_h: int = 0
) -> pd.Series:
    label_times = batch.time.to_numpy("M8[ms]") - np.timedelta64(shift_h, "h")
    hs = match_labels(times.to_numpy("M8[ms]"), label_times, batch.hs.to_numpy(), settings)
    return pd.Series(np.log(hs), times)


def _lag_evidence(reference: pd.Series, buoy: pd.Series, shifted: pd.Series) -> float:
    """How much better the shifted labels follow the reference, where both have a value."""
    table = pd.DataFrame({"reference": reference, "given": buoy, "shifted": shifted}).dropna()
    if len(table) < FEWEST_FOR_SHAPE or not table.std().all():
        return 0
    given, moved = table.corr().reference[["given", "shifted"]].clip(0, 0.999)
    gain = np.log((1 - given**2) / (1 - moved**2))
    # Errors linger for hours, so a dense record holds less evidence than its length suggests.
    independent = table.index.floor("2h").nunique()
    return float(independent * gain) if moved > 0.6 and gain > 0.25 else 0
