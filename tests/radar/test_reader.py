import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from radar.test_wamos import STATION, pol
from seas import SMALL, dataset_of, read_records, sequence_of, simulated

from wavelens.cache import Cache
from wavelens.radar.archive import Archive
from wavelens.radar.settings import ArrayGeometry, ExtractSettings

ARRAYS = ArrayGeometry(cell_size_m=7.5, rotation_time_s=2.5)
ANY_FORMAT = replace(STATION, radar=replace(STATION.radar, arrays=ARRAYS))


@pytest.mark.parametrize("name", ["a.nc", "a.pol", "a.pol.gz", "a.pol.zst", "a.npy", "a.npz"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"<!DOCTYPE html><html>404</html>", "web page"), (b"time,hs\n" * 9, "type")],
)
def test_what_is_not_radar_data_gets_one_line(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    records, (fault,) = read_records(tmp_path, station=ANY_FORMAT)
    assert not records
    assert cause in fault.cause
    assert "\n" not in str(fault)


@pytest.mark.parametrize(("name", "cause"), [("a.DF047", "Miros"), ("a.pkl", "pickled")])
def test_some_formats_are_refused_by_name(name, cause, tmp_path):
    (tmp_path / name).touch()
    assert cause in read_records(tmp_path)[1][0].cause


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    frames = np.random.default_rng(0).integers(0, 200, (8, 16, 16), "u1")
    dataset_of(sequence_of(frames)).astype("i2").to_netcdf(
        folder / "a.nc", format="NETCDF3_CLASSIC"
    )
    np.save(folder / "a.npy", frames)
    np.savez_compressed(folder / "a.npz", frames)
    (folder / "a.pol").write_bytes(pol(range(4)))
    for turn, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"{turn}.png")
    return folder


@pytest.mark.parametrize("name", ["a.nc", "a.npy", "a.npz", "a.pol", "0.png"])
@settings(derandomize=True, max_examples=40, deadline=None)
@given(place=st.integers(0, 600), junk=st.binary(min_size=1, max_size=4), cut=st.booleans())
def test_any_damage_gives_finite_points_or_a_fault(samples, name, place, junk, cut):
    path = samples / name
    whole = path.read_bytes()
    path.write_bytes(whole[:place] + junk + (b"" if cut else whole[place + len(junk) :]))
    try:
        paths = samples.glob("*.png") if name == "0.png" else [path]
        records, faults = read_records(*paths, station=ANY_FORMAT)
    finally:
        path.write_bytes(whole)
    assert records or faults
    assert all(np.isfinite(each.points).all() for each in records)


def test_only_new_content_is_extracted(tmp_path):
    def computed(settings=ExtractSettings()):  # noqa: B008
        archive = Archive(SMALL, Cache(tmp_path / "cache.db"))
        sources = archive.sources(sorted(tmp_path.glob("*.nc")))
        assert len(list(archive.extract(sources, settings))) == len(sources)
        return archive.computed

    def save(name, seed):
        dataset_of(simulated(seed=seed)).to_netcdf(tmp_path / name)

    save("a.nc", 0)
    assert (computed(), computed()) == (1, 0)
    save("b.nc", 1)
    assert computed() == 1
    (tmp_path / "b.nc").rename(tmp_path / "c.nc")
    assert computed() == 0

    before = (tmp_path / "a.nc").stat()
    save("a.nc", 2)
    os.utime(tmp_path / "a.nc", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert computed() == 1
    assert computed(ExtractSettings(points=8)) == 2
