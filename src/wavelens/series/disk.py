"""How long the disk will last."""

import shutil

from wavelens.series.store import DAY_MS, Series

KEPT_SHARE = "kept_share"  # the note of how much of the old raw data the last pruning left


def days_until_full(series: Series, retention_days: float | None) -> float | None:
    """At the rate of the series' last day, less what pruning is known to remove."""
    if not (latest := series.latest_times_ms()):
        return None
    query = """SELECT count(*), min(time_ms), max(time_ms), avg(raw_bytes) FROM rows
               WHERE time_ms BETWEEN ? AND ? AND raw_bytes"""
    ((count, first_ms, last_ms, raw_bytes),) = series.run(query, latest[0] - DAY_MS, latest[0])
    if count < 2:
        return None
    query = "SELECT total(length(record)) FROM records WHERE time_ms = ?"
    record_bytes = series.value(query, first_ms)
    kept_share = series.note(KEPT_SHARE) if retention_days is not None else None
    kept_bytes = raw_bytes * (1 if kept_share is None else kept_share) + record_bytes
    daily_bytes = kept_bytes * (count - 1) * DAY_MS / (last_ms - first_ms)
    return round(float(shutil.disk_usage(series.project.root).free / max(daily_bytes, 1)), 1)
