"""Cut a stream of frames into recordings, by the frames' own times and nothing else."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wavelens.radar.formats.source import Source
from wavelens.radar.settings import RadarSettings

GAP_TURNS = 4.5  # up to three frames in a row may be missing


@dataclass(frozen=True)
class Frame:
    time_ms: int
    rotation_time_s: float
    settings: Hashable  # frames that differ in these never share a recording
    file: Path


def cut_recordings(frames: Iterable[Frame], radar: RadarSettings) -> Iterator[list[Frame]]:
    """A recording starts with the first frame after each multiple of the recording interval.

    Many stations record in bursts instead. A burst that holds no whole recording on the clock
    is one recording from its first frame.
    """
    interval_ms = radar.recording_interval_s * 1000
    for run in _unbroken_runs(frames):
        times = np.array([frame.time_ms for frame in run])
        turn_ms = np.array([frame.rotation_time_s * 1000 for frame in run])
        steps = np.diff(times, prepend=times[0] - turn_ms[0])
        turns = np.cumsum(np.maximum(np.rint(steps / turn_ms), 1))
        on_the_clock = times // interval_ms > (times - steps) // interval_ms
        whole = turns + radar.frames - 1 <= turns[-1]
        for first in np.flatnonzero(on_the_clock & whole).tolist() or [0]:
            yield run[first : np.searchsorted(turns, turns[first] + radar.frames)]


def source_of(recording: list[Frame]) -> Source:
    files = tuple(dict.fromkeys(frame.file for frame in recording))
    return Source("wamos", files, (recording[0].time_ms, recording[-1].time_ms))


def _unbroken_runs(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    run: list[Frame] = []
    for frame in sorted(frames, key=lambda frame: (frame.time_ms, frame.file)):
        if run:
            last = run[-1]
            if frame.time_ms == last.time_ms:
                continue  # delivered twice
            gap = frame.time_ms - last.time_ms > GAP_TURNS * last.rotation_time_s * 1000
            new_speed = abs(frame.rotation_time_s / last.rotation_time_s - 1) > 0.25
            if gap or new_speed or frame.settings != last.settings:
                yield run
                run = []
        run.append(frame)
    if run:
        yield run
