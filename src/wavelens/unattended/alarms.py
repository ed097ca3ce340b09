"""Alarms. Each is told once when it is raised, and once when it has cleared."""

import shutil
import sqlite3
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from wavelens.common.locks import is_locked
from wavelens.errors import WavelensError
from wavelens.project import Project
from wavelens.series import receiver
from wavelens.series.present import now_ms, usual_interval_min
from wavelens.series.store import DAY_MS, MINUTE_MS, Series
from wavelens.settings import Params
from wavelens.unattended.notices import start_sending, target_of
from wavelens.unattended.state import State, now

HIGH_SEA, NO_RECORDING, LOW_DISK = "high_sea", "no_recording", "low_disk"
FAILED_RETRAINING, RADAR_CHANGE = "failed_retraining", "radar_change"
NAMES = (HIGH_SEA, NO_RECORDING, LOW_DISK, FAILED_RETRAINING, RADAR_CHANGE)

SILENCE_MIN = 30.0
FEWEST_FAILURES = 3  # in a row, where only the recordings tell the time
LOOK_BACK_MS = 7 * DAY_MS  # over a backlog; and how long a change in the radar stays raised


def active_alarms(series: Series) -> list[dict[str, str]]:
    found = series.run("SELECT name, since, text FROM alarms ORDER BY since")
    return [dict(zip(("name", "since", "text"), row, strict=True)) for row in found]


def review_unless_watched(project: Project) -> None:
    """Review the alarms and send them, for a station where `watch` is not running.

    What stops a retraining must not stop this as well.
    """
    with suppress(WavelensError, OSError, sqlite3.Error):
        params = Params.load(project.params)
        if (Series.exists(project) or params.alarms.urls) and not is_locked(project.watch_lock):
            with Series(project, params.series.running_mean_min) as series:
                Alarms(series, params).review()
                if sender := start_sending(series):
                    sender.wait()


@dataclass(frozen=True)
class Alarms:
    series: Series
    params: Params

    def review(self, watching_since_ms: int | None = None) -> None:
        """Raise and clear each alarm.

        Only `watch` sees recordings as they come, so only it can miss one by the clock.
        """
        with self.series.changing():
            self._high_sea()
            self._no_recording(watching_since_ms)
            self._low_disk()
            self._failed_retraining()
            self._radar_change()

    def _is_raised(self, name: str) -> bool:
        return bool(self.series.value("SELECT 1 FROM alarms WHERE name = ?", name))

    def _set(self, name: str, raised: bool, text: str) -> None:
        if raised == self._is_raised(name):
            return
        run = self.series.run
        if raised:
            run("INSERT INTO alarms VALUES (?, ?, ?)", name, now(), text)
        else:
            run("DELETE FROM alarms WHERE name = ?", name)
        statement = "INSERT INTO notices VALUES (NULL, ?, ?, ?, ?) RETURNING id"
        notice = self.series.value(statement, now(), name, raised, text)
        for url in set(self.params.alarms.urls):
            run("INSERT INTO outbox VALUES (?, ?)", notice, target_of(url))

    def _high_sea(self) -> None:
        """Over every row since the last review, so that no storm passes unseen during a stop."""
        limit_m, judged_ms = self.params.alarms.hs_m, self.series.note("judged_until_ms")
        if limit_m is None:
            self._set(HIGH_SEA, False, "The limit on the wave height was removed.")
        if not (latest := self.series.latest_times_ms()):
            self.series.set_note("judged_until_ms", 0)
            return
        first_ms = latest[0] if judged_ms is None else max(judged_ms, latest[0] - LOOK_BACK_MS)
        if judged_ms != latest[0]:
            self.series.set_note("judged_until_ms", latest[0])
        if limit_m is None:
            return
        calm_m = limit_m * (1 - self.params.alarms.hysteresis)
        for row in self.series.table(min(first_ms, latest[0]), latest[0]).itertuples():
            measured = f"The waves were {row.hs:.1f} m high at {_clock(row.time_ms)}"
            if row.hs > limit_m:
                self._set(HIGH_SEA, True, f"{measured}, over the limit of {limit_m:g} m.")
            elif row.hs < calm_m and row.hs_mean < calm_m:
                self._set(HIGH_SEA, False, f"{measured}, well under the limit of {limit_m:g} m.")

    def _no_recording(self, watching_since_ms: int | None) -> None:
        series = self.series
        usual_min = max(SILENCE_MIN, 3 * usual_interval_min(series))
        limit_ms = (self.params.alarms.no_recording_min or usual_min) * MINUTE_MS
        recent, usable = (
            series.latest_times_ms(FEWEST_FAILURES),
            series.latest_times_ms(usable=True),
        )
        first_ms = series.value("SELECT min(time_ms) FROM rows") or watching_since_ms
        if (usable_ms := usable[0] if usable else first_ms) is None:
            return
        silent = sum(time_ms > usable_ms for time_ms in recent) >= FEWEST_FAILURES
        silent = silent and recent[0] - usable_ms > limit_ms
        silent |= watching_since_ms is not None and now_ms() - usable_ms > limit_ms
        if silent and not self._is_raised(NO_RECORDING):
            series.set_note("silent_since_ms", usable_ms)
            last, cause = series.last_rows(), "The radar may have stopped."
            if len(last) and usable != recent[:1]:
                cause = f"The last one failed: {last.reason.iloc[0]}."
            self._set(NO_RECORDING, True, f"No usable recording since {_clock(usable_ms)}. {cause}")
        elif not silent and usable and usable_ms != series.note("silent_since_ms"):
            self._set(NO_RECORDING, False, f"A usable recording was made at {_clock(usable_ms)}.")

    def _low_disk(self) -> None:
        free_gb = shutil.disk_usage(self.series.project.root).free / 1e9
        limit_gb = self.params.retrain.free_disk_gb
        if free_gb < limit_gb:
            self._set(LOW_DISK, True, f"The disk is nearly full: {free_gb:.1f} GB are free.")
        elif free_gb >= limit_gb * (1 + self.params.alarms.hysteresis):
            self._set(LOW_DISK, False, f"{free_gb:.1f} GB are free on the disk again.")

    def _failed_retraining(self) -> None:
        state = State.load(self.series.project)
        if state.outcome == "failed":
            self._set(FAILED_RETRAINING, True, "Retraining has failed. `wavelens status` says why.")
        elif state.outcome in ("done", "waiting"):
            self._set(FAILED_RETRAINING, False, "Retraining works again.")

    def _radar_change(self) -> None:
        series, repaired = self.series, self.params.data.repaired
        if not (latest := series.latest_times_ms(usable=True)):
            return
        known_ms = series.note("radar_changed_ms") or 0
        explained_ms = repaired.timestamp() * 1000 + DAY_MS if repaired else 0
        settled_ms = max(explained_ms, latest[0] - LOOK_BACK_MS)
        step = receiver.latest_step(series.last_rows(receiver.ROWS, usable=True))
        if step and step.time_ms > max(known_ms, settled_ms):
            series.set_note("radar_changed_ms", step.time_ms)
            change = (
                f"The radar seems to have changed at {_clock(step.time_ms)}: {step.description}."
            )
            self._set(RADAR_CHANGE, True, f"{change} If it was repaired, set data.repaired.")
        elif known_ms <= settled_ms:
            self._set(RADAR_CHANGE, False, "The change in the radar is dated, or a week old.")


def _clock(time_ms: int) -> str:
    return f"{pd.Timestamp(time_ms, unit='ms'):%Y-%m-%d %H:%M} UTC"
