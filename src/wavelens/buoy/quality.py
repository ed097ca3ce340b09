"""Range, spike and flat-line checks on wave height, after QARTOD's tests of bulk parameters.

Each check looks only at times and heights, so that checking a checked table changes nothing.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from wavelens.buoy.settings import Period
from wavelens.common.qartod import FAIL, SUSPECT

# Buoys have measured 19 m.
SUSPECT_ABOVE_M, FAIL_ABOVE_M = 20, 25
# How far a spike stands out from both neighbours: in metres, and as a share of the lower height.
SPIKE_LIMITS = {SUSPECT: (0.5, 0.5), FAIL: (1.0, 1.0)}
# A height is suspect once it has lasted long enough for a sea to drift by the record's
# resolution, within these bounds, and fails at twice that.
SLOWEST_DRIFT_PER_HOUR = 1 / 150
FLAT_HOURS = (4, 24)
FLAT_FEWEST_ROWS = 5
COARSEST_RESOLUTION_M = 0.12
# A gap is a step longer than this many usual steps, or than this many hours.
GAP_STEPS, GAP_HOURS = 2.5, 3.5

Finding = tuple[pd.Series, int, str]


def check_labels(labels: pd.DataFrame, excluded: Sequence[Period]) -> pd.DataFrame:
    """Lower the `quality` of sorted labels where a check objects, and give the `reason`."""
    labels = labels.copy()
    for hit, quality, reason in _findings(labels["time"], labels["hs"], excluded):
        worse = hit.reindex(labels.index, fill_value=False) & (labels["quality"] < quality)
        if worse.any():
            labels.loc[worse, ["quality", "reason"]] = quality, reason
    return labels


def _findings(time: pd.Series, hs: pd.Series, excluded: Sequence[Period]) -> Iterator[Finding]:
    for period in excluded:
        reason = f"excluded: {period.reason}" if period.reason else "excluded in the settings"
        yield time.between(period.first, period.last), FAIL, reason
    possible = hs <= FAIL_ABOVE_M
    yield ~possible, FAIL, f"out of range: above {FAIL_ABOVE_M} m"
    yield hs > SUSPECT_ABOVE_M, SUSPECT, f"out of range: above {SUSPECT_ABOVE_M} m"

    time, hs = time[possible], hs[possible]
    step_hours = time.diff() / pd.Timedelta(hours=1)
    usual_hours = step_hours.rolling(9, center=True, min_periods=1).median()
    follows_on = step_hours <= np.minimum(GAP_STEPS * usual_hours, GAP_HOURS)
    yield from _spikes(hs, follows_on)
    yield from _flat_lines(time, hs, follows_on)


def _spikes(hs: pd.Series, follows_on: pd.Series) -> Iterator[Finding]:
    before, after = hs.shift(1).where(follows_on), hs.where(follows_on).shift(-1)
    # A storm's rise lies between its neighbours, however steep, and so stands out by nothing.
    nearest = hs.clip(np.minimum(before, after), np.maximum(before, after))
    excess = (hs - nearest).abs()
    for quality, (metres, share) in SPIKE_LIMITS.items():
        is_spike = (excess > metres) & (excess > share * np.minimum(hs, nearest))
        yield is_spike, quality, "spike: far from the heights before and after"


def _flat_lines(time: pd.Series, hs: pd.Series, follows_on: pd.Series) -> Iterator[Finding]:
    runs = time.groupby((~follows_on | (hs.diff() != 0)).cumsum())
    hours = (runs.transform("last") - runs.transform("first")) / pd.Timedelta(hours=1)
    hours = hours.where(runs.transform("size") >= FLAT_FEWEST_ROWS)
    changes = hs.diff().abs().where(lambda change: change > 0).set_axis(time)
    resolution = changes.rolling("4D", center=True).min().set_axis(hs.index)
    resolution = resolution.fillna(0).clip(upper=COARSEST_RESOLUTION_M)
    allowed = (resolution / (SLOWEST_DRIFT_PER_HOUR * hs)).clip(*FLAT_HOURS)
    for quality, multiple in ((SUSPECT, 1), (FAIL, 2)):
        yield hours >= multiple * allowed, quality, "flat line: the height does not change"
