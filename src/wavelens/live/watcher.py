"""Follow the inbox, and keep the series, its export and the alarms up to date."""

import sqlite3
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

import pandas as pd
import watchfiles

from wavelens.cache import Cache, file_stamp
from wavelens.common.files import list_files
from wavelens.errors import BadFileError, Fault, WavelensError
from wavelens.live.arrivals import Arrival, Arrivals
from wavelens.live.context import StationContext
from wavelens.live.picture import PICTURE, PICTURE_TIME, radar_picture
from wavelens.live.stream import Stream
from wavelens.radar.archive import Archive
from wavelens.radar.formats.source import Source
from wavelens.radar.record import Record
from wavelens.series.export import export
from wavelens.series.inbox_files import InboxFiles
from wavelens.series.present import now_ms
from wavelens.series.publisher import Publisher
from wavelens.series.store import Series
from wavelens.unattended.alarms import Alarms
from wavelens.unattended.notices import UNSENT, start_sending

FILES_AT_ONCE = 6  # so that a new recording never waits long behind a backlog
FRAMES_AT_ONCE = 64
RESCAN_S = 20.0  # a network drive tells of no changes
REVIEW_S, RESEND_S, RETRY_WRITING_S = 2.0, 30.0, 30.0
LONGEST_CATCH_UP_S = 60.0  # for which alarms wait, so as to see a backlog in order
CANNOT_WRITE = "The series cannot be saved, so only the present values are kept. Is the disk full?"


class Watcher:
    def __init__(self, context: StationContext, series: Series) -> None:
        self.context, self.series, self.project = context, series, series.project
        self.published = InboxFiles(series)
        self.arrivals = Arrivals(self.project.inbox / "radar", self.published)
        self.stream = Stream(series)
        self.unsaved: pd.DataFrame | None = None  # the latest row, where it could not be stored
        self._started_ms, self._has_news = now_ms(), True
        self._next_scan_s = self._sent_s = 0.0
        self._reviewed_s = time.monotonic()
        self._sender: Popen[bytes] | None = None

    def run(self) -> None:
        self.project.make_data_folders()
        self._guarded(self._review)
        events = watchfiles.watch(
            self.project.inbox,
            watch_filter=None,
            debounce=100,
            step=20,
            rust_timeout=80,
            yield_on_timeout=True,
        )
        for changes in events:
            self.step([Path(path) for _, path in changes])

    def step(self, changed: Sequence[Path]) -> None:
        self.context.refresh()
        self.series.set_running_mean(self.context.params.series.running_mean_min)
        self.arrivals.notice(changed)
        for work in (self._scan, self._take_files, self._take_stream, self._review):
            self._guarded(work)

    def _guarded(self, work: Callable[[], None]) -> None:
        """Nothing that goes wrong with the disk may stop the present values."""
        try:
            work()
        except (sqlite3.OperationalError, OSError, WavelensError) as error:
            if "writing" not in self.context.problems:
                print(f"{CANNOT_WRITE} {error}", file=sys.stderr, flush=True)
            self.context.problems["writing"] = CANNOT_WRITE

    def _scan(self) -> None:
        if (started := time.monotonic()) >= self._next_scan_s:
            self._next_scan_s = started + RESCAN_S
            files = self.arrivals.notice([self.arrivals.folder])
            self._next_scan_s += 50 * (time.monotonic() - started)
            self.published.forget_all_but(files)

    def _take_files(self) -> None:
        due = self.arrivals.due(FRAMES_AT_ONCE)
        if not due:
            return
        archive = self._publisher.archive(Cache())
        whole, streamed = archive.group(due)
        parts = [s for s in streamed if not self._is_in_stream(s.path, due[s.path])]
        self.stream.add(archive.frames(parts), {file: each.stamp for file, each in due.items()})
        sources = [whole_source for s in whole[:FILES_AT_ONCE] if (whole_source := self._whole(s))]
        tried = {file: self.arrivals.waiting.get(file) for s in sources for file in s.files}
        tried |= {Path(fault.file): due.get(Path(fault.file)) for fault in archive.faults}
        for source in streamed:
            if source.path not in tried:
                del self.arrivals.waiting[source.path]
        arrivals = {file: arrival for file, arrival in tried.items() if arrival}
        for arrival in arrivals.values():
            arrival.retry_s = time.time() + RETRY_WRITING_S
        self._publish(archive, sources)
        self._finish(arrivals, archive.faults)

    def _is_in_stream(self, file: Path, arrival: Arrival) -> bool:
        return file in self.stream.parts and self.stream.parts[file].stamp == arrival.stamp

    def _whole(self, source: Source) -> Source | None:
        """A folder of frames is a recording once it is full, or has been left alone."""
        if source.format != "images":
            return source
        params = self.context.params
        folder = [
            file
            for file in list_files([source.path], missing_ok=True)
            if file.parent == source.path
        ]
        groups = Archive(params.station, Cache()).group(folder)[0]
        whole = next((each for each in groups if each.format == "images"), source)
        waiting = [self.arrivals.waiting[f] for f in whole.files if f in self.arrivals.waiting]
        quiet_s = time.time() - max(arrival.changed_s for arrival in waiting)
        growing = len(whole.files) < params.radar.frames and quiet_s < params.retrain.settle_s
        return None if growing else whole

    def _finish(self, arrivals: dict[Path, Arrival], faults: list[Fault]) -> None:
        """A file that cannot be read may still be being written, or may just have been taken in."""
        by_path, final, done = {Path(fault.file): fault for fault in faults}, set(), {}
        settle_s = max(self.context.params.retrain.settle_s, 1)
        for file, arrival in arrivals.items():
            fault = by_path.get(file) or by_path.get(file.parent)
            if fault and file.exists() and 0 <= time.time() - arrival.changed_s < settle_s:
                arrival.retry_s = arrival.changed_s + settle_s
                continue
            done[file] = arrival.stamp
            with suppress(OSError):
                if fault and file_stamp(file) == arrival.stamp:
                    final.add(fault)
        if final:
            self._publisher.publish_faults(final)
            self._has_news = True
            print(*final, sep="\n", file=sys.stderr, flush=True)
        self.published.mark(done)
        for file in done:
            del self.arrivals.waiting[file]

    def _take_stream(self) -> None:
        if not self.stream.parts:
            return
        radar, caught_up = self.context.params.radar, not self.arrivals.due(1)
        if source := next(self.stream.recordings(radar, caught_up), None):
            archive = self._publisher.archive(Cache())
            self._publish(archive, [source])
            self._publisher.publish_faults(archive.faults)
        elif caught_up and (old := self.stream.drop_old(radar)):
            self.published.mark(old)

    def _publish(self, archive: Archive, sources: list[Source]) -> None:
        found = [pair for source in sources for pair in self._extract(archive, source)]
        if not found:
            return
        try:
            times_ms = self._publisher.publish(found)
        except sqlite3.OperationalError:
            rows = self.context.model.rows([record for _, record in found])
            if self.unsaved is None or rows.time.max() >= self.unsaved.time.max():
                self.unsaved = rows.tail(1)
            raise
        self.context.problems.pop("writing", None)
        self._has_news = True
        if latest := set(self.series.latest_times_ms()) & times_ms:
            source = next((s for s, record in found if record.time_ms in latest), found[0][0])
            with suppress(BadFileError):  # it may have been taken in meanwhile
                self.series.set_note(PICTURE, radar_picture(source, archive.station))
                self.series.set_note(PICTURE_TIME, *latest)

    def _extract(self, archive: Archive, source: Source) -> list[tuple[Source, Record]]:
        try:
            return list(self._publisher.extract(archive, [source]))
        except Exception as error:  # or one strange file would stop the station at every start
            cause = f"it could not be analysed ({type(error).__name__})"
            archive.faults.append(Fault(str(source.path), cause, "Try `wavelens draw` on it"))
            return []

    def _review(self) -> None:
        since_s = time.monotonic() - self._reviewed_s
        behind = self.arrivals.has_backlog() and since_s < LONGEST_CATCH_UP_S
        if not behind and (self._has_news or since_s > REVIEW_S):
            self._reviewed_s, self._has_news = time.monotonic(), False
            # Files that came during a stop are not silence, so the clock waits for a first scan.
            watching_since_ms = self._started_ms if self._next_scan_s else None
            Alarms(self.series, self.context.params).review(watching_since_ms)
            export(self.series)
            self._send_notices()

    def _send_notices(self) -> None:
        sending = self._sender and self._sender.poll() is None
        failed = self.series.note(UNSENT) or (self._sender and self._sender.returncode)
        if not sending and not (failed and time.monotonic() - self._sent_s < RESEND_S):
            self._sender, self._sent_s = start_sending(self.series), time.monotonic()

    @property
    def _publisher(self) -> Publisher:
        return Publisher(self.series, self.context.model)
