"""From radar files to rows. A row is made from all the zones that its time has had so far."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.cache import Cache, packed, unpacked
from wavelens.errors import Fault
from wavelens.radar.archive import Archive
from wavelens.radar.formats.arrays import date_in
from wavelens.radar.formats.source import Source
from wavelens.radar.quality import plausible_times
from wavelens.radar.record import RECORD_VERSION, Record
from wavelens.series.models import StationModel, failed_rows
from wavelens.series.store import Series
from wavelens.wave_height.predict import UNDATED

AT_ONCE = 64  # records or rows in one transaction, which other writers wait for
SPECTRUM = "spectrum"  # the note that holds the latest row's


@dataclass(frozen=True)
class Publisher:
    series: Series
    model: StationModel

    def archive(self, cache: Cache) -> Archive:
        return Archive(self.model.predictor.station, cache)

    def extract(
        self, archive: Archive, sources: Sequence[Source]
    ) -> Iterator[tuple[Source, Record]]:
        """The dated records. All else goes to the archive's faults."""
        for source, record in archive.extract(sources, self.model.predictor.extract):
            if record.time_ms is None:
                archive.faults.append(Fault(record.file, *UNDATED))
            else:
                yield source, record

    def publish(self, records: Iterable[tuple[Source, Record]]) -> set[int]:
        """Store the records, and make the rows of their times. Returns those times, in ms."""
        remaining, published = iter(records), set()
        while batch := list(islice(remaining, AT_ONCE)):
            with self.series.changing():
                times = {time for source, record in batch for time in self._keep(source, record)}
                self._make_rows(times)
                if self.model.predictor.extract.keep_images:
                    self._drop_old_images()
            published |= times
        return published

    def publish_faults(self, faults: Iterable[Fault]) -> None:
        """A file that cannot be read gets a failed row, if its name tells its time."""
        with self.series.changing():
            times = set()
            for fault in faults:
                name, time_ms = self._name(fault.file), self._time_in_name(fault.file)
                self.series.run("REPLACE INTO faults VALUES (?, ?, ?)", name, time_ms, fault.cause)
                times.add(time_ms)
            self._make_rows({time_ms for time_ms in times if time_ms is not None})

    def estimate_again(self, times_ms: Iterable[int]) -> None:
        """From the records that are stored. A model that takes images leaves those rows alone."""
        if self.model.predictor.extract.keep_images:
            return
        remaining = iter(times_ms)
        while batch := set(islice(remaining, AT_ONCE)):
            with self.series.changing():
                self._make_rows(batch)

    def _keep(self, source: Source, record: Record) -> list[int]:
        """Store a record. Returns the times whose rows that changes."""
        run, place, name = self.series.run, str(record.place), self._name(record.file)
        query = "SELECT frames FROM records WHERE time_ms = ? AND place = ?"
        if (
            source.span_ms
            and (self.series.value(query, record.time_ms, place) or 0) > record.grid.frames
        ):
            return []  # part of a stream, of which more was seen before
        # The same data gets another time when the setting of the clock is mended.
        outdated = run(
            "DELETE FROM records WHERE digest = ? AND place = ? RETURNING time_ms",
            *(record.digest, place),
        )
        outdated += run("DELETE FROM faults WHERE file = ? RETURNING time_ms", name)
        size = 0
        with suppress(OSError):  # a retraining may have moved them since
            size = sum(file.stat().st_size for file in source.files)
        key = record.time_ms, place, record.digest, record.grid.frames
        run(
            "REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)",
            *key,
            size,
            RECORD_VERSION,
            packed([record]),
        )
        return [time for time in (record.time_ms, *(t for (t,) in outdated)) if time is not None]

    def _make_rows(self, times_ms: set[int]) -> None:
        series, records, sizes, causes, emptied = self.series, [], {}, {}, []
        for time_ms in sorted(times_ms):
            query = (
                "SELECT digest, raw_bytes, record FROM records WHERE time_ms = ? AND version = ?"
            )
            if stored := series.run(query, time_ms, RECORD_VERSION):
                records += [unpacked(record, Record)[0] for _, _, record in stored]
                sizes[time_ms] = sum({digest: size for digest, size, _ in stored}.values())
            elif cause := series.value("SELECT cause FROM faults WHERE time_ms = ?", time_ms):
                # A bad file must not blot out a row that was imported without its records.
                if not series.value(
                    "SELECT zones AND raw_bytes IS NULL FROM rows WHERE time_ms = ?", time_ms
                ):
                    causes[time_ms] = f"its file cannot be used: {' '.join(cause.split())}"
            else:
                emptied.append(time_ms)
        series.remove(emptied)
        if causes:
            series.put(failed_rows(pd.Series(causes)))
        if records:
            rows = self.model.rows(records).assign(raw_bytes=pd.Series(sizes))
            series.put(rows)
            self._keep_spectrum(rows)

    def _drop_old_images(self) -> None:
        """Only the newest records keep theirs, for a zone that comes late."""
        query = "SELECT rowid, record FROM records ORDER BY rowid DESC LIMIT ? OFFSET ?"
        for row, stored in self.series.run(query, AT_ONCE, AT_ONCE):
            if (record := unpacked(stored, Record)[0]).images:
                lighter = packed([replace(record, images=b"")])
                self.series.run("UPDATE records SET record = ? WHERE rowid = ?", lighter, row)

    def _keep_spectrum(self, rows: pd.DataFrame) -> None:
        for time_ms in set(self.series.latest_times_ms()) & set(rows.index):
            density = np.nan_to_num(np.asarray(rows.spectrum[time_ms], float)).round(6)
            self.series.set_note(SPECTRUM, {"time_ms": time_ms, "density": density.tolist()})

    def _name(self, file: str) -> str:
        name = file.removeprefix(f"{self.series.project.root}/")
        return name.encode(errors="backslashreplace").decode()

    def _time_in_name(self, file: str) -> int | None:
        named = pd.Timestamp(date_in(Path(file).name), tz="UTC")
        earliest, latest = plausible_times()
        if pd.isna(named) or not earliest < named < latest:
            return None
        ahead_h = self.model.predictor.station.radar.clock_ahead_h
        return round(float(named.timestamp() - 3600 * ahead_h) * 1000)
