"""WaMoS II polar files: a text header, then frames of 16-bit rays."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import numpy as np

from wavelens.common.arrays import Array
from wavelens.common.compression import open_unpacked
from wavelens.errors import BadFileError
from wavelens.radar.formats.source import (
    FETCH_AGAIN,
    MAX_SAMPLES,
    Source,
    Station,
    blaming_file,
    check_size,
)
from wavelens.radar.polar import PolarGrid, zones_of_scans
from wavelens.radar.sequence import ImageSequence

SPEED_OF_LIGHT_M_S = 299_792_458
MAX_HEADER_BYTES = 2**20
MAX_FRAME_BYTES = 2**27
COUNT_BYTES = 10
RAYS = 1440  # every scan is brought to these bearings, so that one mapping serves all frames
COUNTER_SAMPLES = (18, 19, 20)
DEGREE_BIT = 1 << 13
UNKNOWN = -9
UNDER_WAY_KNOTS = 0.5


@dataclass(frozen=True)
class Settings:
    first_range_m: float
    range_step_m: float
    samples: int
    bits: int
    mounting_deg: float
    moving: bool


@dataclass(frozen=True)
class Header:
    settings: Settings
    rotation_time_s: float
    times_ms: list[int]
    headings_deg: list[float]


def list_frames(path: Path) -> list[tuple[int, float, str]]:
    """Each frame's time, rotation time and settings, once the whole file has proved readable."""
    with blaming_file(path), open_unpacked(path) as stream:
        header = _read_header(path, stream)
        for _ in header.times_ms:
            _read_frame(path, stream, header.settings)
    return [(time, header.rotation_time_s, repr(header.settings)) for time in header.times_ms]


def read(source: Source, station: Station) -> Iterator[ImageSequence]:
    """A sequence for each zone, from the stream's frames within the source's span of time."""
    assert source.span_ms is not None
    first, last = source.span_ms
    headers = []
    for file in source.files:
        with open_unpacked(file) as stream:
            headers.append(_read_header(file, stream))
    times = np.unique([t for header in headers for t in header.times_ms if first <= t <= last])
    settings = headers[0].settings
    check_size(source.path, (len(times), RAYS, settings.samples), MAX_SAMPLES)

    def read_scans() -> Array:
        scans = np.empty((len(times), RAYS, settings.samples), np.float32)
        for file in source.files:
            for time_ms, scan in _read_scans(file, first, last):
                scans[np.searchsorted(times, time_ms)] = scan
        return scans

    ranges = settings.first_range_m, settings.range_step_m, settings.samples
    polar = PolarGrid(180 / RAYS, 360 / RAYS, RAYS, *ranges, station.site.antenna_height_m or 0)
    start, seconds = np.datetime64(first, "ms"), (times - first) / 1000
    yield from zones_of_scans(
        read_scans, polar, station.radar, start, seconds, moving=settings.moving
    )


def _read_exactly(stream: IO[bytes], count: int) -> bytes:
    data = stream.read(count)
    if len(data) < count:
        raise EOFError("it ends early")
    return data


def _read_header(path: Path, stream: IO[bytes]) -> Header:
    values: dict[str, str] = {}
    frame_lines: list[list[str]] = []
    allowance = MAX_HEADER_BYTES
    while not (line := stream.readline(allowance)).startswith(b"EOH"):
        allowance -= len(line)
        if not line:
            raise EOFError("no WaMoS header ending in EOH")
        key, *words = line.decode("latin-1").split() or [""]
        if re.fullmatch(r"F\d{4,}", key):
            frame_lines.append(words)
        elif words and words[0] != "CC":
            values[key] = words[0]

    def number(key: str, default: float | None = None) -> float:
        value = float(values.get(key, UNKNOWN))
        if value != UNKNOWN and np.isfinite(value):
            return value
        if default is None:
            raise BadFileError(path, f"its header gives no {key}", FETCH_AGAIN)
        return default

    if number("ZONE", 0) != 0:
        cause = f"its clock is in ZONE {values['ZONE']}, whose meaning is not published"
        raise BadFileError(path, cause, "Record in UTC (ZONE 0)")
    rotation_time_s, rate_mhz, samples = number("RPT"), number("SFREQ"), int(number("FIFO"))
    frame_count = int(number("NUMRE", len(frame_lines) or 1))
    if (
        min(rotation_time_s, rate_mhz) <= 0
        or samples <= max(COUNTER_SAMPLES)
        or not 0 < frame_count < 10**5
    ):
        raise BadFileError(path, "its RPT, SFREQ, FIFO or NUMRE is impossible", FETCH_AGAIN)

    settings = Settings(
        first_range_m=number("SDRNG"),
        range_step_m=SPEED_OF_LIGHT_M_S / (2e6 * rate_mhz),
        samples=samples,
        bits=int(np.clip(number("DABIT", 12), 1, 12)),
        # -9 degrees is an angle like any other here.
        mounting_deg=sum(float(values.get(key, 0)) for key in ("BO2RA", "HDGDL", "CMPOFF")),
        moving=number("SFIXD", number("SHIPS", 0) < UNDER_WAY_KNOTS) == 0,
    )
    heading = number("GYROC", 0)
    if frame_lines:
        times = [_time_ms(words[0], words[1]) for words in frame_lines[:frame_count]]
        headings = [float(words[2]) for words in frame_lines[:frame_count]]
        headings = [heading if each == UNKNOWN else each for each in headings]
    else:
        start = _time_ms(values.get("DATE", ""), values.get("TIME", ""))
        times = [start + round(turn * rotation_time_s * 1000) for turn in range(frame_count)]
        headings = [heading] * frame_count
    return Header(settings, rotation_time_s, times, headings)


def _time_ms(date: str, clock: str) -> int:
    month, day, year = date.split("-")
    moment = datetime.fromisoformat(f"{year}-{month}-{day}T{clock}").replace(tzinfo=UTC)
    return round(moment.timestamp() * 1000)


def _read_frame(path: Path, stream: IO[bytes], settings: Settings) -> bytes:
    text = _read_exactly(stream, COUNT_BYTES).strip(b" \0")
    if not text.isdigit():
        cause = "no byte count follows its header, so it is another system's .pol format"
        raise BadFileError(path, cause, "Convert it to polar netCDF")
    count = int(text)
    if not 0 < count <= MAX_FRAME_BYTES or count % (2 * settings.samples):
        cause = (
            f"a frame of {count:,} bytes is over {MAX_FRAME_BYTES:,} or not a whole number of rays"
        )
        raise BadFileError(path, cause, FETCH_AGAIN)
    return _read_exactly(stream, count)


def _read_scans(path: Path, first_ms: int, last_ms: int) -> Iterator[tuple[int, Array]]:
    with blaming_file(path), open_unpacked(path) as stream:
        header = _read_header(path, stream)
        settings = header.settings
        for time_ms, heading in zip(header.times_ms, header.headings_deg, strict=True):
            if time_ms > last_ms:
                return
            data = _read_frame(path, stream, settings)
            if time_ms >= first_ms:
                rays = np.frombuffer(data, "<u2").reshape(-1, settings.samples)
                bearings = _ray_angles_deg(rays) + settings.mounting_deg + heading
                yield time_ms, _regular_scan(rays & (2**settings.bits - 1), bearings)


def _ray_angles_deg(rays: Array) -> Array:
    """Each ray's angle from the antenna's zero: a degree's rays are spread evenly over it."""
    high, middle, low = (rays[:, sample] >> 12 for sample in COUNTER_SAMPLES)
    counter = high << 8 | middle << 4 | low
    if counter.any():
        edges = np.flatnonzero(np.diff(counter)) + 1
        degrees = np.unwrap(counter[np.append(0, edges)].astype(float), period=360)
    else:
        # Without the counter a bit marks the degrees, by toggling or by a pulse.
        bit = np.diff((rays[:, 0] & DEGREE_BIT > 0).astype(int))
        marks = (np.flatnonzero(bit) + 1, np.flatnonzero(bit > 0) + 1)
        edges = min(marks, key=lambda each: abs(len(each) - 360))
        if abs(len(edges) - 360) > 5:
            return (np.arange(len(rays)) + 0.5) * 360 / len(rays)
        degrees = np.arange(len(edges) + 1.0)
    ends = np.concatenate([[0], edges, [len(rays)]])
    angles: Array = np.interp(np.arange(len(rays)) + 0.5, ends, np.append(degrees, degrees[-1] + 1))
    return angles


def _regular_scan(rays: Array, bearings_deg: Array) -> Array:
    """Interpolate to the regular bearings. A bearing with no ray within two degrees is NaN."""
    order = np.argsort(bearings_deg % 360)
    known = bearings_deg[order] % 360
    known = np.concatenate([known[-1:] - 360, known, known[:1] + 360])
    order = np.concatenate([order[-1:], order, order[:1]])
    wanted = (np.arange(RAYS) + 0.5) * 360 / RAYS
    after = np.searchsorted(known, wanted)
    spacing = known[after] - known[after - 1]
    share = np.where(spacing < 4, (wanted - known[after - 1]) / spacing, np.nan)
    weight = share.astype(np.float32)[:, None]
    scan: Array = rays[order[after - 1]] * (1 - weight) + rays[order[after]] * weight
    return scan
