"""What the page and other programs read. Nothing here changes anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from prometheus_client.core import GaugeMetricFamily

from wavelens.common.files import iso_times
from wavelens.live.picture import PICTURE_TIME
from wavelens.live.watcher import Watcher
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ
from wavelens.series.present import latest_sea_state, now_ms
from wavelens.series.publisher import SPECTRUM
from wavelens.series.store import HOUR_MS, Series, to_ms
from wavelens.unattended.alarms import NAMES, NO_RECORDING, active_alarms
from wavelens.unattended.health import series_problems
from wavelens.unattended.notices import station_name
from wavelens.wave_height.columns import COLUMNS, DECIMALS

RECENT_MS = 48 * HOUR_MS
MOST_POINTS = 1000  # on a chart
UNIT_ENDINGS = {"m": "meters", "s": "seconds", "degree": "degrees", "m s-1": "meters_per_second"}


@dataclass(frozen=True)
class Feeds:
    watcher: Watcher

    def series(self) -> Series:
        """A connection for the calling thread."""
        mean_min = self.watcher.context.params.series.running_mean_min
        return Series(self.watcher.project, mean_min)

    def latest(self) -> dict[str, Any]:
        context = self.watcher.context
        with self.series() as series:
            sea, alarms = latest_sea_state(series, self.watcher.unsaved), active_alarms(series)
            return sea | {
                "stale": sea["stale"] or any(alarm["name"] == NO_RECORDING for alarm in alarms),
                "station": station_name(series.project, context.params),
                "hs_limit": context.params.alarms.hs_m,
                "running_mean_min": context.params.series.running_mean_min,
                "picture_time": _iso(series.note(PICTURE_TIME)),
                "alarms": alarms,
                "problems": [*context.problems.values(), *series_problems(series, every=True)],
            }

    def period(self, start_ms: int | None, end_ms: int | None) -> tuple[int, int]:
        """A request's start and end, in ms since 1970, with defaults for those not given.

        The default is the last 48 hours; or, if they hold no row, the 48 before the latest.
        """
        if end_ms is None:
            with self.series() as series:
                end_ms = next(iter(series.latest_times_ms()), now_ms())
            end_ms = now_ms() if 0 < now_ms() - end_ms < RECENT_MS else end_ms
        return end_ms - RECENT_MS if start_ms is None else start_ms, end_ms

    def table(self, start_ms: int, end_ms: int) -> pd.DataFrame:
        with self.series() as series:
            return series.table(start_ms, end_ms)

    def chart(self, start_ms: int, end_ms: int) -> dict[str, Any]:
        """A long period is thinned to the highest row of each part, so that no storm is lost."""
        part_ms = max((end_ms - start_ms) // MOST_POINTS, 1)
        query = """SELECT time_ms, max(hs), hs_low, hs_high FROM rows
                   WHERE time_ms BETWEEN ? AND ? GROUP BY time_ms / ? ORDER BY 1"""
        with self.series() as series:
            radar = series.run(query, start_ms, end_ms, part_ms)
        buoy = self.watcher.context.buoy
        buoy = buoy.assign(time=to_ms(buoy.time))
        buoy = buoy[buoy.time.between(start_ms, end_ms)]
        highest = buoy.loc[buoy.groupby(buoy.time // part_ms).hs.idxmax()]
        return {
            "start": start_ms,
            "end": end_ms,
            "radar": radar,
            "buoy": highest.to_numpy().tolist(),
        }

    def spectrum(self) -> dict[str, Any]:
        with self.series() as series:
            stored = series.note(SPECTRUM) or {"time_ms": None, "density": None}
        axes = {"freq": FREQUENCIES_HZ.tolist(), "dir": DIRECTIONS_DEG.tolist()}
        return {"time": _iso(stored["time_ms"]), **axes, "efth": stored["density"] or None}

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """The present values as Prometheus gauges. What is unknown is left out."""
        latest = self.latest()
        gauges = {
            f"{name}_{UNIT_ENDINGS[str(COLUMNS[name].units)]}": (
                COLUMNS[name].long_name,
                latest[name],
            )
            for name in DECIMALS
        } | {
            "hs_mean_meters": ("running mean of hs", latest["hs_mean"]),
            "quality": (COLUMNS["quality"].long_name, latest["quality"]),
            "recording_age_seconds": ("time since the latest recording began", latest["age_s"]),
            "model_version": ("the champion's version, or 0", latest["model_version"] or 0),
            "waiting_files": (
                "radar files that have no row yet",
                len(self.watcher.arrivals.waiting),
            ),
        }
        for name, (meaning, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"wavelens_{name}", meaning, value)
        alarms = GaugeMetricFamily("wavelens_alarm", "1 while it is raised", labels=["name"])
        for name in NAMES:
            alarms.add_metric([name], any(alarm["name"] == name for alarm in latest["alarms"]))
        yield alarms


def _iso(time_ms: int | None) -> str | None:
    return None if time_ms is None else iso_times(pd.Series([time_ms], dtype="M8[ms]"))[0]
