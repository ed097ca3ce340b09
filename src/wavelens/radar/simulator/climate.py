"""Weather and sea states over time, with the nuisances that keep a model honest.

Wind is only loosely tied to wave height, period is not a function of it, and the receiver's gain
wanders, so that none of them gives the height away.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import GRAVITY_M_S2

TIDE_PERIOD_H = 12.42
HOURS_BETWEEN_STORMS = 336


@dataclass(frozen=True, kw_only=True)
class SeaState:
    """SI units; waves and wind are "from" and the current "to", in degrees from north."""

    hs: float
    tp: float  # of the dominant wave system, as is `direction`
    direction: float
    spread_deg: float = 25.0
    peakedness: float = 3.3
    second_share: float = 0.0  # of the variance, in a second system: swell, or wind sea under it
    second_tp: float = 12.0
    second_direction: float = 0.0
    wind_speed: float = 10.0
    wind_direction: float = 0.0
    current_speed: float = 0.0
    current_direction: float = 0.0
    tide_m: float = 0.0
    gain_db: float = 0.0

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        return cls(**{field.name: row[field.name] for field in fields(cls)})


def sea_states(
    times: pd.DatetimeIndex, rng: np.random.Generator, record: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row of SeaState's fields for each time. `record` gives measured values, row for row."""
    hours = np.asarray((times - times[0]) / pd.Timedelta(hours=1))

    def wander(memory_h: float) -> Array:
        """Unit Gaussian noise that forgets its past in about this long."""
        keep = np.exp(-1 / memory_h)
        shocks = rng.standard_normal(int(hours[-1]) + 2) * np.sqrt(1 - keep**2)
        hourly = lfilter([1], [1, -keep], shocks, zi=[keep * rng.standard_normal()])[0]
        values: Array = np.interp(hours, np.arange(len(hourly)), hourly)
        return values

    def measured(name: str, drawn: Array) -> Array:
        if record is None:
            return drawn
        return np.where(record[name].isna(), drawn, record[name])

    hs = measured("hs", np.hypot(0.45 + np.exp(-0.05 + 0.5 * wander(30)), _storms(hours, rng)))
    steepness = np.clip(0.02 * hs**0.35 * np.exp(0.35 * wander(14)), 0.005, 0.05)
    tp = measured("tp", np.clip(np.sqrt(2 * np.pi * hs / (GRAVITY_M_S2 * steepness)), 4.5, 17))
    direction = measured("direction", 100 + 60 * wander(60))
    wind_speed = measured(
        "wind_speed", 3.5 + np.minimum(3.6 * hs**0.8 * np.exp(0.4 * wander(10)), 30)
    )
    wind_direction = measured("wind_direction", direction + 35 * wander(12))

    dominant_is_swell = tp > 5.5 * np.sqrt(hs) + 2.5
    wind_sea_tp, swell_tp = np.clip(0.6 * wind_speed, 3.5, 9), 12 * np.exp(0.15 * wander(48))
    swell_direction = 130 + 35 * wander(90)
    tide = 2 * np.pi * (hours / TIDE_PERIOD_H + rng.random())
    current = 0.6 * np.cos(tide) * np.exp(0.6j) + 0.15 * (wander(20) + 1j * wander(20))
    return pd.DataFrame(
        {
            "hs": hs,
            "tp": tp,
            "direction": direction % 360,
            "spread_deg": np.where(dominant_is_swell, 17, 27) * np.exp(0.2 * wander(12)),
            "peakedness": np.clip(2.6 * np.exp(0.35 * wander(12)), 1, 7),
            "second_share": 0.4 / (1 + np.exp(-1.3 * wander(36))) / np.maximum(hs / 2, 1),
            "second_tp": np.where(dominant_is_swell, wind_sea_tp, swell_tp),
            "second_direction": np.where(dominant_is_swell, wind_direction, swell_direction) % 360,
            "wind_speed": wind_speed,
            "wind_direction": wind_direction % 360,
            "current_speed": np.abs(current),
            "current_direction": np.angle(current, deg=True) % 360,
            "tide_m": 1.2 * np.sin(tide),
            "gain_db": 1.5 * wander(200) + 0.5 * wander(3),
        },
        index=times,
    )


def _storms(hours: Array, rng: np.random.Generator) -> Array:
    """Wave height that rises fast and dies down slowly, about once a fortnight."""
    height = np.zeros_like(hours)
    for start in np.arange(0, hours[-1] + 1, HOURS_BETWEEN_STORMS):
        since_peak = hours - start - rng.uniform(0, HOURS_BETWEEN_STORMS)
        length_h = rng.uniform(5, 11) * np.where(since_peak < 0, 1, 1.8)
        storm = rng.uniform(2.0, 6.0) * np.exp(-0.5 * (since_peak / length_h) ** 2)
        height = np.maximum(height, storm)
    return height
