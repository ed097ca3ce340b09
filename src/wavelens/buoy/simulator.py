"""A simulated buoy, with its own noise, gaps and clock."""

import numpy as np
import pandas as pd

REPORT_INTERVAL = pd.Timedelta(minutes=30)
HEIGHT_NOISE = 0.04  # the sampling error of half an hour of waves
OUTAGES_PER_REPORT = 1 / 500
LONGEST_OUTAGE_REPORTS = 24


def report_times(
    start: pd.Timestamp, end: pd.Timestamp, rng: np.random.Generator
) -> pd.DatetimeIndex:
    """The times of the reports that reach the shore."""
    first = start - pd.Timedelta(minutes=int(rng.integers(1, 30)))
    times = pd.date_range(first, end + REPORT_INTERVAL, freq=REPORT_INTERVAL)
    heard = np.ones(len(times), bool)
    for lost in np.flatnonzero(rng.random(len(times)) < OUTAGES_PER_REPORT):
        heard[lost : lost + rng.integers(1, LONGEST_OUTAGE_REPORTS)] = False
    return times[heard]


def measure(truth: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """What the buoy reports of the sea states in `truth`, which is indexed by time."""

    def noise(sigma: float) -> np.ndarray:
        return rng.normal(0, sigma, len(truth))

    reports = {
        "hs": (truth.hs * (1 + noise(HEIGHT_NOISE))).round(2),
        "tp": (truth.tp * (1 + noise(0.06))).round(1),
        "direction": (truth.direction + noise(8)).round() % 360,
        "wind_speed": (truth.wind_speed * (1 + noise(0.08))).round(1),
        "wind_direction": (truth.wind_direction + noise(10)).round() % 360,
    }
    return pd.DataFrame(reports).assign(simulated=True).rename_axis("time").reset_index()
