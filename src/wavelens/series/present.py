"""The present sea state, as plain values."""

import json
import time
from typing import Any

import numpy as np
import pandas as pd

from wavelens.common.files import iso_times
from wavelens.series.store import COLUMNS, MINUTE_MS, Series

FRESH_MIN = 10.0


def plain_rows(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON holds them: with ISO times, and None for what is unknown."""
    table = rows.reindex(columns=COLUMNS).assign(time=iso_times(rows.time))
    return list(json.loads(table.to_json(orient="records")))


def now_ms() -> int:
    return round(time.time() * 1000)


def usual_interval_min(series: Series) -> float:
    times = series.latest_times_ms(21)
    return float(np.median(-np.diff(times))) / MINUTE_MS if len(times) > 2 else 0.0


def latest_sea_state(series: Series, unsaved: pd.DataFrame | None = None) -> dict[str, Any]:
    """The latest row, with its age. `unsaved` holds rows that a full disk has kept out."""
    latest, usable = series.last_rows(), series.last_rows(usable=True)
    if unsaved is not None and (latest.empty or unsaved.time.max() > latest.time.max()):
        latest = unsaved.tail(1)
    if latest.empty:
        nothing = {"age_s": None, "stale": True, "calibrated": False, "last_usable": None}
        return dict.fromkeys(COLUMNS) | nothing
    (row,), age_s = plain_rows(latest), now_ms() / 1000 - latest.time.iloc[0].timestamp()
    return row | {
        "age_s": round(age_s),
        "stale": age_s > 60 * max(FRESH_MIN, 2 * usual_interval_min(series)),
        "calibrated": row["model_version"] is not None,
        "last_usable": next(iter(plain_rows(usable)), None),
    }
