from dataclasses import replace

import netCDF4
import numpy as np
import pytest
import xarray as xr
from seas import SMALL, START, dataset_of, read_records, record_of, simulated

from wavelens.radar.formats import netcdf

NAME = "backscatter_amplitude"


def packed(dataset):
    dataset = dataset.astype("f4")
    dataset[NAME].encoding = {
        "dtype": "i2",
        "scale_factor": 0.5,
        "add_offset": 9,
        "_FillValue": -999,
    }
    return dataset


def in_days(dataset):
    dataset.time.encoding = {"units": "days since 1950-01-01 10:00:00 +10:00", "dtype": "f8"}
    return dataset


LAYOUTS = {
    "plain": lambda d: d,
    "transposed": lambda d: d.transpose("x", "time", "y"),
    "north first": lambda d: d.isel(y=slice(None, None, -1), x=slice(None, None, -1)),
    "newest first": lambda d: d.isel(time=slice(None, None, -1)),
    "a frame twice": lambda d: d.isel(time=[*range(32), 31]),
    "capitals": lambda d: d.rename(time="TIME", x="X", y="Y"),
    "kilometres": lambda d: d.assign_coords(x=("x", d.x.data / 1e3, {"units": "km"})),
    "standard names": lambda d: d.rename(x="east", time="t").assign_coords(
        east=("east", d.x.data, {"standard_name": "projection_x_coordinate"})
    ),
    "older name": lambda d: d.rename({NAME: "polar_amp"}),
    "no zone": lambda d: d.drop_attrs(),
    "zone in words": lambda d: d.assign_attrs(zone="zone 2"),
    "packed": packed,
    "days": in_days,
}


@pytest.fixture(scope="module")
def sequence():
    return simulated()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_record(layout, sequence, tmp_path):
    LAYOUTS[layout](dataset_of(sequence)).to_netcdf(tmp_path / "a.nc")
    (record,), faults = read_records(tmp_path)
    assert not faults
    assert (record.time_ms, record.zone, record.grid.frames) == (START.astype(int), 2, 32)
    np.testing.assert_allclose(record.points[:50], record_of(sequence).points[:50], 1e-4)


def test_the_brightest_byte_is_not_a_hole(sequence, tmp_path):
    frames = np.where(sequence.load() > 95, 255, sequence.load()).astype("u1")
    dataset_of(replace(sequence, load=lambda: frames)).to_netcdf(tmp_path / "a.nc")
    (record,), _ = read_records(tmp_path)
    assert record.grey.p75 == 255


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda d: d.rename({NAME: "sst"}), "no variable backscatter_amplitude"),
        (lambda d: d.drop_vars("x"), "lacks the coordinates"),
        (lambda d: d.assign_coords(x=d.x**2), "x is not evenly spaced"),
        (lambda d: d.assign_coords(time=np.arange(32.0)), "have no date"),
        (lambda d: d.assign_coords(x=("x", d.x.data, {"units": "degrees_east"})), "unknown units"),
        (lambda d: d.isel(time=slice(2)), "too few"),
        (lambda d: d.isel(time=[0, 1, 2, 3, 30, 31]), "gaps"),
    ],
)
def test_a_wrong_layout_is_named(spoil, cause, sequence, tmp_path):
    spoil(dataset_of(sequence)).to_netcdf(tmp_path / "a.nc")
    records, (fault,) = read_records(tmp_path)
    assert not records
    assert cause in fault.cause


@pytest.mark.parametrize("flavour", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_file_cut_short_is_refused(flavour, sequence, tmp_path):
    path = tmp_path / "a.nc"
    dataset_of(sequence).astype("f4").to_netcdf(path, format=flavour, unlimited_dims=["time"])
    path.write_bytes(path.read_bytes()[:-20000])
    assert "cut short" in read_records(path)[1][0].cause


def test_an_oversized_file_is_refused_unread(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        for name in ("time", "y", "x"):
            file.createDimension(name, 10_000)
            file.createVariable(name, "f8", (name,))
        file.createVariable(NAME, "u1", ("time", "y", "x"), chunksizes=(1, 100, 100))
    assert "over the limit" in read_records(tmp_path)[1][0].cause


def test_a_polar_plane_wave_lands_in_its_bin_at_its_true_bearing(tmp_path):
    azimuth, slant, seconds = (
        np.arange(0, 360, 0.25),
        np.arange(1600, 2400, 5.0),
        np.arange(32) * 2.5,
    )
    ground, bearing = np.sqrt(slant**2 - 50**2), np.radians(azimuth + 30 + 12)[:, None]
    kx, ky, omega = 2 * np.pi * np.array([5 / 480, -3 / 480, 11 / 80])
    phase = ground * (kx * np.sin(bearing) + ky * np.cos(bearing))
    scans = (100 + 20 * np.cos(phase - omega * seconds[:, None, None])).astype("f4")
    path = tmp_path / "a.nc"
    netcdf.write(path, scans, START, seconds, {"azimuth": azimuth, "range": slant}, {})
    xr.Dataset({"heading": 30.0}).to_netcdf(path, mode="a")
    xr.Dataset({"azimuth_correction": 12.0}).to_netcdf(path, "a", group="georeference_correction")

    records, _ = read_records(path, station=SMALL)
    assert [record.zone for record in records] == [1, 2, 3]
    for record in records:
        np.testing.assert_allclose(record.points[0], [kx, ky, omega, 100], rtol=0.08)
        assert record.points[1, 3] < 0.01
