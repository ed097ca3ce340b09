import bz2
import gzip
import lzma

import numpy as np
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from real_files import real_data
from seas import START, read_records
from wamos_files import WAVE, pol

from wavelens.cache import Cache
from wavelens.common.files import list_files
from wavelens.radar.archive import Archive
from wavelens.radar.dispersion import intrinsic_frequency
from wavelens.radar.formats.source import Station
from wavelens.radar.formats.stream import Frame, cut_recordings
from wavelens.radar.reader import read_sequences
from wavelens.radar.settings import RadarSettings, Site, Zone

ZONES = {1: Zone(range_m=400, bearing_deg=10), 2: Zone(range_m=400, bearing_deg=230)}
STATION = Station(Site(antenna_height_m=20), RadarSettings(zones=ZONES, cells=32, frames=16))
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
PACKERS[".zst"] = lambda content: pyarrow.compress(content, "zstd", asbytes=True)


def assert_holds_the_wave(records):
    assert [(each.time_ms, each.zone) for each in records] == [
        (START.astype(int), z) for z in ZONES
    ]
    for record in records:
        np.testing.assert_allclose(record.points[0], [*WAVE, 400**2 / 4], rtol=0.2)


@pytest.mark.parametrize("marks", ["counter", "toggle", "pulse"])
def test_a_plane_wave_comes_out_at_its_true_bearing(marks, tmp_path):
    (tmp_path / "a.pol").write_bytes(pol(range(16), marks, table=marks == "counter"))
    assert_holds_the_wave(read_records(tmp_path, station=STATION)[0])


def test_one_frame_a_file_with_any_compression_and_a_frame_lost(tmp_path):
    for turn in {*range(16)} - {9}:
        ending, pack = list(PACKERS.items())[turn % 5]
        (tmp_path / f"{99 - turn}.POL{ending}").write_bytes(pack(pol([turn])))
    records, faults = read_records(tmp_path, station=STATION)
    assert not faults
    assert_holds_the_wave(records)
    assert records[0].damage.missing_frames == 1 / 16


def test_a_file_cut_short_costs_only_its_own_frame(tmp_path):
    for turn in range(16):
        (tmp_path / f"{turn}.pol").write_bytes(pol([turn])[: 5000 if turn == 6 else None])
    records, (fault,) = read_records(tmp_path, station=STATION)
    assert fault.file.endswith("6.pol")
    assert_holds_the_wave(records)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pol([0], ZONE=2), "ZONE 2"),
        (pol([0], FIFO=-9), "no FIFO"),
        (pol([0], FIFO=59), "whole number of rays"),
        (
            pol([0]).partition(b"CC end")[0] + b"\r\n" + bytes(range(99)),
            "another system",
        ),
        (b"x" * 3_000_000, "no WaMoS header"),
    ],
    ids=range(5),
)
def test_a_wrong_file_is_named(content, cause, tmp_path):
    (tmp_path / "a.pol").write_bytes(content)
    assert cause in read_records(tmp_path, station=STATION)[1][0].cause


def starts(frames):
    recordings = cut_recordings(frames, RadarSettings(frames=64))
    return [(each[0].time_ms / 1000, len(each)) for each in recordings]


def stream(seconds, settings="A"):
    return [Frame(round(second * 1000), 2.5, settings, "file") for second in seconds]


def test_a_stream_is_cut_on_the_clock_and_breaks_at_gaps_and_new_settings():
    seconds = np.arange(101, 900, 2.5)
    assert starts(stream(seconds)) == [(181, 64), (361, 64), (541, 64), (721, 64)]
    assert starts(stream(seconds[(seconds < 400) | (seconds > 430)])) == [
        (181, 64),
        (541, 64),
        (721, 64),
    ]
    changed = stream(seconds[seconds < 600]) + stream(seconds[seconds >= 600], "B")
    assert starts(changed) == [(181, 64), (361, 64), (721, 64)]


def test_a_burst_off_the_clock_is_one_recording():
    assert starts(stream(np.r_[100:260:2.5, 1900:2060:2.5])) == [(100, 64), (1900, 64)]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.randoms(use_true_random=True), st.integers(0, 150))
def test_recordings_do_not_depend_on_how_the_frames_arrive(random, late_start):
    frames = stream(np.cumsum([random.uniform(2.3, 2.7) for _ in range(400)]))
    arrived = frames[late_start:] + frames[-20:]
    random.shuffle(arrived)
    whole, part = starts(frames), starts(arrived)
    assert len(part) >= 2
    assert part[1:] == whole[-len(part) + 1 :]


def test_real_frames_move_as_the_dispersion_relation_says():
    zones = {1: Zone(range_m=900, bearing_deg=300)}
    station = Station(Site(antenna_height_m=25), RadarSettings(zones=zones))
    (source,) = Archive(station, Cache()).sources(list_files([real_data("radar/wamos")]))
    (sequence,) = read_sequences(source, station)
    assert (sequence.start, sequence.moving) == (np.datetime64("2022-03-28T02:59:59.699"), True)

    frames = sequence.load()
    spectra = np.fft.fft2((frames - frames.mean(axis=0)) * np.outer(*[np.hanning(128)] * 2))
    advance = (spectra[1:] * spectra[:-1].conj()).sum(axis=0)
    k = 2 * np.pi * np.hypot(*np.meshgrid(*[np.fft.fftfreq(128, 7.5)] * 2))
    waves = np.argsort(np.where(k > 0.03, -np.abs(advance), 0), axis=None)[:60]
    omega = np.abs(np.angle(advance.ravel()[waves])) / sequence.grid.rotation_time_s
    assert np.median(omega / intrinsic_frequency(k.ravel()[waves], 4000)) == pytest.approx(
        1, abs=0.2
    )
