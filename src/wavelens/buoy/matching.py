"""The buoy's wave height at the radar's times."""

from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Array
from wavelens.common.limits import require_at_least


@dataclass(frozen=True, kw_only=True)
class MatchSettings:
    tolerance_min: float = 30.0
    longest_gap_min: float = 90.0

    def __post_init__(self) -> None:
        require_at_least(self, 0, "tolerance_min", "longest_gap_min")


def match_labels(times: Array, label_times: Array, hs: Array, settings: MatchSettings) -> Array:
    """The buoy's wave height at each of the radar's times.

    Between two close labels the height is interpolated. Beside a gap it is the nearest label's.

    Args:
        times: Of the recordings, as datetime64.
        label_times: Of the labels, as datetime64 and sorted.
        hs: The labels' heights, in metres.
        settings: How far from a label a time may lie.

    Returns:
        Heights in metres, with NaN where no label lies within the tolerance.
    """
    if not len(label_times):
        return np.full(len(times), np.nan)
    minute = np.timedelta64(1, "m")
    after = np.searchsorted(label_times, times).clip(max=len(label_times) - 1)
    before = (after - 1).clip(min=0)
    since, until = (times - label_times[before]) / minute, (label_times[after] - times) / minute

    nearest = hs[np.where(np.abs(since) <= np.abs(until), before, after)]
    between = (since > 0) & (until > 0) & (since + until <= settings.longest_gap_min)
    share = np.divide(since, since + until, out=np.zeros(len(times)), where=between)
    matched = np.where(between, hs[before] + share * (hs[after] - hs[before]), nearest)
    close = np.minimum(np.abs(since), np.abs(until)) <= settings.tolerance_min
    return np.where(close, matched, np.nan)
