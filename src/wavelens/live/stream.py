"""A WaMoS stream, cut into recordings as its frames arrive."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from wavelens.project import Project
from wavelens.radar.formats.source import Source
from wavelens.radar.formats.stream import GAP_TURNS, Frame, cut_recordings, source_of
from wavelens.radar.settings import RadarSettings
from wavelens.series.store import Series


@dataclass
class Part:
    """One file of the stream."""

    frames: list[Frame]
    stamp: str
    arrived_s: float = field(default_factory=time.monotonic)


@dataclass
class Stream:
    series: Series
    parts: dict[Path, Part] = field(default_factory=dict)
    handed_out: dict[int, tuple[str, ...]] = field(default_factory=dict)  # stamps, by their start

    def add(self, frames: Iterable[Frame], stamps: dict[Path, str]) -> None:
        listed: dict[Path, list[Frame]] = {}
        for frame in frames:
            listed.setdefault(frame.file, []).append(frame)
        self.parts |= {file: Part(own, stamps[file]) for file, own in listed.items()}

    def recordings(self, radar: RadarSettings, caught_up: bool) -> Iterator[Source]:
        """The recordings that are finished, and new or changed; newest first."""
        frames = [frame for part in self.parts.values() for frame in part.frames]
        for recording in reversed(list(cut_recordings(frames, radar))):
            stamps = tuple(self.parts[frame.file].stamp for frame in recording)
            start_ms = recording[0].time_ms
            if self.handed_out.get(start_ms) != stamps and self._is_due(
                recording, radar, caught_up
            ):
                self.handed_out[start_ms] = stamps
                source = source_of(recording)
                project = self.series.project
                yield replace(source, files=tuple(_where_now(f, project) for f in source.files))

    def drop_old(self, radar: RadarSettings) -> dict[Path, str]:
        """Forget the files that no later recording can need. Returns their stamps."""
        turn_s = max((p.frames[0].rotation_time_s for p in self.parts.values()), default=0)
        oldest_s = time.monotonic() - 2 * (radar.recording_interval_s + radar.frames * turn_s)
        old = {file: part.stamp for file, part in self.parts.items() if part.arrived_s < oldest_s}
        for file in old:
            for frame in self.parts.pop(file).frames:
                self.handed_out.pop(frame.time_ms, None)
        return old

    def _is_due(self, recording: list[Frame], radar: RadarSettings, caught_up: bool) -> bool:
        first, last = recording[0], recording[-1]
        turn_ms = 1000 * first.rotation_time_s
        idle_ms = 1000 * (time.monotonic() - self.parts[last.file].arrived_s)
        whole = last.time_ms - first.time_ms > (radar.frames - 1.5) * turn_ms
        if not whole and (idle_ms < GAP_TURNS * turn_ms or not caught_up):
            return False
        if whole and first.time_ms % (1000 * radar.recording_interval_s) < GAP_TURNS * turn_ms:
            return True
        # Off the clock it is a burst, unless it is the rest of a recording that has its row.
        start_ms, length_ms = first.time_ms - radar.clock_ahead_h * 3.6e6, radar.frames * turn_ms
        query = "SELECT 1 FROM records WHERE time_ms BETWEEN ? AND ?"
        return caught_up and not self.series.value(query, start_ms - length_ms, start_ms - turn_ms)


def _where_now(file: Path, project: Project) -> Path:
    """A retraining may take in a recording's first frames before its last ones arrive."""
    name = file.relative_to(project.inbox / "radar")
    places = file, project.raw / "radar" / name, project.aside("unlabelled") / name
    return next((place for place in places if place.exists()), file)
