import tracemalloc
from dataclasses import replace

import netCDF4
import numpy as np
import pytest
import xarray as xr
from seas import SMALL, START, dataset_of, plane_wave, read_records

from wavelens.radar.sequence import ImageSequence, centred_axis
from wavelens.radar.settings import Zone

ZONES = {1: Zone(range_m=500, bearing_deg=30), 2: Zone(range_m=500, bearing_deg=200)}
STATION = replace(
    SMALL,
    radar=replace(SMALL.radar, zones=ZONES | {3: Zone(range_m=4000, bearing_deg=0)}, cells=32),
)
KX, KY, OMEGA = 2 * np.pi * np.array([3 / 240, -2 / 240, 5 / 40])
SECONDS = np.arange(16) * 2.5


def turned_sea(y, x, y_bearing_deg):
    """The wave on axes whose y points to this bearing."""
    k = (KY + 1j * KX) * np.exp(-1j * np.radians(y_bearing_deg))
    frames = plane_wave(k.imag, k.real, OMEGA, SECONDS, y, x).astype("f4")
    dataset = dataset_of(ImageSequence(START, SECONDS, y, x, lambda: frames))
    return dataset.drop_attrs().assign(crs=((), 0, {"azimuth_of_y_axis": y_bearing_deg}))


@pytest.mark.parametrize(("cell_m", "y_bearing_deg"), [(7.5, 0), (7.5, 20), (2.5, -100)])
def test_zones_are_cut_from_a_whole_footprint(cell_m, y_bearing_deg, tmp_path):
    axis = centred_axis(0, int(1500 / cell_m), cell_m)
    dataset = turned_sea(axis, axis, y_bearing_deg).isel(y=slice(None, None, -1))
    dataset.transpose("x", "time", "y").to_netcdf(tmp_path / "a.nc")
    records, faults = read_records(tmp_path, station=STATION)
    assert ([record.zone for record in records], faults) == ([1, 2], [])
    for record in records:
        np.testing.assert_allclose(record.points[0], [KX, KY, OMEGA, 100], rtol=0.15)


def test_a_turned_zone_is_set_upright_and_corrections_are_added(tmp_path):
    y, x = centred_axis(1000, 45, 7.5), centred_axis(0, 45, 7.5)
    turned_sea(y, x, 45).to_netcdf(path := tmp_path / "a.nc")
    corrections = xr.Dataset({"range_correction": 30.0, "time_correction": -18.0})
    corrections.to_netcdf(path, "a", group="georeference_correction")
    (record,), _ = read_records(path, station=STATION)
    assert (record.grid.range_m, np.degrees(record.grid.look_rad)) == pytest.approx((1030, 45))
    assert record.time_ms == START.astype(int) - 18_000
    np.testing.assert_allclose(record.points[0, :3], [KX, KY, OMEGA], rtol=1e-3)


def test_the_settings_mend_a_clock_and_a_bearing(tmp_path):
    axis = centred_axis(0, 200, 7.5)
    turned_sea(axis, axis, 70).drop_vars("crs").to_netcdf(tmp_path / "a.nc")
    radar = replace(STATION.radar, clock_ahead_h=2, bearing_offset_deg=70)
    record = read_records(tmp_path, station=replace(STATION, radar=radar))[0][0]
    assert record.time_ms == START.astype(int) - 7_200_000
    np.testing.assert_allclose(record.points[0, :3], [KX, KY, OMEGA], rtol=1e-3)


@pytest.mark.parametrize(("first_m", "zones"), [(-7680, 3), (9000, 0)])
def test_a_huge_image_is_never_read_whole(first_m, zones, tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        axes = {"time": np.arange(64) * 2.5, "y": first_m + np.arange(2048) * 7.5}
        for name, values in (axes | {"x": axes["y"]}).items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
        file["time"].units = "seconds since 2024-03-01"
        file.createVariable(
            "backscatter_amplitude", "f8", ("time", "y", "x"), chunksizes=(1, 64, 64)
        )
    tracemalloc.start()
    records, faults = read_records(tmp_path, station=STATION)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(records), len(faults), peak_bytes < 2e8) == (zones, int(not zones), True)
