from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from real_files import real_data
from seas import SMALL, START, read_records, record_of, simulated

from wavelens.radar.settings import ArrayGeometry


def station(**geometry):
    arrays = ArrayGeometry(**{"cell_size_m": 7.5, "rotation_time_s": 2.5} | geometry)
    return replace(SMALL, radar=replace(SMALL.radar, arrays=arrays))


@pytest.fixture(scope="module")
def sequence():
    return simulated()


def assert_same(record, sequence):
    expected = record_of(sequence)
    assert (record.time_ms, record.place) == (expected.time_ms, expected.place)
    assert record.grid.frames == expected.grid.frames
    np.testing.assert_allclose(record.points[:20], expected.points[:20], rtol=1e-3)


def test_a_cube_is_read_north_row_first(sequence, tmp_path):
    np.save(tmp_path / "20240301T060000_zone2.npy", sequence.load()[:, ::-1])
    assert_same(read_records(tmp_path, station=station())[0][0], sequence)


def test_an_archive_is_read_in_the_order_given(sequence, tmp_path):
    np.savez_compressed(tmp_path / "z2 2024-03-01 06-00.npz", hs=1.2, cube=sequence.load().T)
    (record,), _ = read_records(tmp_path, station=station(axes="X, y, time", first_row="south"))
    assert_same(record, sequence)


@pytest.mark.parametrize(
    "name",
    [
        lambda turn: f"frame{turn}.png",
        lambda turn: f"cam1_{turn * 2500:08}_v2.PNG",
        lambda turn: f"{(START + turn * 2500).item():%Y%m%d_%H%M%S.%f}"[:-3] + ".tif",
    ],
)
def test_a_folder_of_frames_is_a_sequence(name, sequence, tmp_path):
    folder = tmp_path / "20240301T060000_zone2"
    folder.mkdir()
    for turn, frame in enumerate(sequence.load()):
        Image.fromarray(frame[::-1]).save(folder / name(turn))
    assert_same(read_records(tmp_path, station=station())[0][0], sequence)


def test_geometry_is_never_guessed(sequence, tmp_path):
    np.save(tmp_path / "a.npy", sequence.load())
    assert "--cell-size" in read_records(tmp_path)[1][0].remedy


def test_too_many_frames_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((20_000, 8, 8), "u1"))
    assert "20,000 frames are over the limit" in read_records(tmp_path)[1][0].cause


def test_a_pickle_is_refused_unopened(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    np.save(tmp_path / "a.npy", np.array({"cube": Trap()}))
    assert "pickled" in read_records(tmp_path / "a.npy", station=station())[1][0].cause
    assert not (tmp_path / "unpickled").exists()


def test_real_frames_peak_where_their_netcdf_does():
    geometry = station(cell_size_m=2.5, rotation_time_s=0.5333)
    (frames,), _ = read_records(real_data("radar/surf_frames"), station=geometry)
    (video,), _ = read_records(real_data("radar/surf_video.nc"))
    assert (frames.grid.frames, round(frames.damage.missing_frames * 301)) == (301, 1)
    periods = [2 * np.pi / each.points[0, 2] for each in (frames, video)]
    assert periods[0] == pytest.approx(periods[1], abs=0.3)
