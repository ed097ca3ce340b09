import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

HS = {"standard_name": "sea_surface_wave_significant_height", "units": "m"}
HOURS = {"units": "hours since 2024-01-31 10:00 +10:00"}
OCEANSITES = {"flag_values": [1, 3, 4], "flag_meanings": "good_data probably_bad_data bad_data"}
NAN = np.nan


def netcdf(variables, time="time", hours=(0, 1, 2), form="NETCDF4", **attrs):
    dataset = xr.Dataset(variables, {time: (time, np.array(hours, "f8"), HOURS)}, attrs)
    return bytes(dataset.to_netcdf(engine="netcdf4", format=form))


def test_cdip_flags(read):
    flags = {"flag_values": [1, 3, 4], "flag_meanings": "good questionable bad"}
    linked = {"ancillary_variables": "waveFlagPrimary waveFlagSecondary"}
    variables = {
        "waveHs": ("waveTime", np.float32([1.1, 1.2, 1.3]), HS | linked),
        "waveFlagPrimary": ("waveTime", [1, 3, 4], flags),
        "waveFlagSecondary": ("waveTime", [4, 4, 4]),
        "sstTime": ("sstTime", [5], HOURS),
    }
    labels = read.labels(netcdf(variables, time="waveTime"))
    assert labels[["hs", "quality"]].to_numpy().tolist() == [[1.1, 1], [1.2, 3]]
    assert labels["time"].dt.hour.tolist() == [0, 1]


def test_copernicus_levels_flags_and_second_estimate(read):
    dims = ("TIME", "DEPTH")
    variables = {
        "VAVH": (dims, [[NAN, 0.9], [NAN, 1.1], [NAN, 1.2]], HS),
        "VHM0": (dims, [[NAN, 1.0], [NAN, 1.2], [NAN, NAN]], HS),
        "VHM0_QC": (dims, [[4, 1], [4, 3], [4, 4]], OCEANSITES),
        "WSPD": (dims, [[5, NAN], [6, NAN], [7, NAN]], {"units": "m s-1"}),
        "WSPD_QC": (dims, [[1, 4], [1, 4], [4, 4]], OCEANSITES),
    }
    labels = read.labels(netcdf(variables, time="TIME", form="NETCDF3_CLASSIC"))
    np.testing.assert_array_equal(labels[["hs", "wind_speed"]], [[1.0, 5], [1.2, NAN]])


def test_copernicus_without_levels_names_its_station(read):
    variables = {
        "VHM0": ("TIME", [1.0, 1.1, 1.2], HS),
        "TIME_QC": ("TIME", [1, 4, 1], OCEANSITES),
        "STATION": ((), b"62001", {"cf_role": "timeseries_id"}),
    }
    content = netcdf(variables, time="TIME")
    assert read.labels(content, station="62001")["hs"].tolist() == [1.0, 1.2]
    assert "only '62001'" in read.refusal(content, station="62002")


def test_ndbc_standard_meteorological(read):
    def series(values, units):
        return ("time", "latitude", "longitude"), np.reshape(values, (3, 1, 1)), {"units": units}

    variables = {
        "wave_height": series([1.5, 99, 0], "meters"),
        "dominant_wpd": series([8, 99, 99], "seconds"),
        "wind_spd": series([6, 6, 6], "meters/second"),
    }
    labels = read.labels(netcdf(variables, station="41001"))
    assert labels[["hs", "tp", "wind_speed"]].to_numpy().tolist() == [[1.5, 8, 6]]


def test_one_of_several_stations(read):
    variables = {
        "height": (("station", "time"), [[100, 110, 120], [200, 210, 220]], HS | {"units": "cm"}),
        "name": ("station", ["East", "West"], {"cf_role": "timeseries_id"}),
    }
    assert "several stations: 'East', 'West'" in read.refusal(netcdf(variables))
    assert read.labels(netcdf(variables), station="west")["hs"].tolist() == [2, 2.1, 2.2]


def test_spectrum_gives_four_root_m0(read):
    # A triangle 0.1 Hz wide and 5 m2/Hz high holds 0.25 m2.
    density = [[0, 5, 0], [0, 5, NAN], [0, 20, 0]]
    dims = ("time", "frequency")
    variables = {
        "spectral_wave_density": (dims, density),
        "mean_wave_dir": (dims, [[10, 20, 30]] * 3),
        "frequency": ("frequency", [0.05, 0.1, 0.15], {"units": "Hz"}),
    }
    labels = read.labels(netcdf(variables))
    assert labels[["hs", "tp", "tz", "direction"]].to_numpy().tolist() == [
        [2, 10, 10, 20],
        [4, 10, 10, 20],
    ]


def test_height_without_a_time_is_reported(read):
    labels, (fault,) = read(netcdf({"hs": ("time", [1, 2, 3], HS)}, hours=[0, NAN, 9.97e36]))
    assert labels["hs"].tolist() == [1]
    assert "2 of its heights have no time" in fault.cause


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        (
            ("time", [1, 1, 1], {"standard_name": "sea_surface_swell_wave_significant_height"}),
            "no variable is a significant wave height",
        ),
        ((("time", "y", "x"), np.ones((3, 2, 2)), HS), "a grid"),
        (("row", [1, 1], HS), "has no time"),
    ],
)
def test_other_netcdf_is_refused(read, variable, words):
    assert words in read.refusal(netcdf({"hs": variable}))


@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
@settings(derandomize=True, max_examples=8, deadline=None, database=None)
@given(share=st.floats(0.01, 0.7))
def test_file_cut_anywhere_is_refused(read, form, share):
    content = netcdf({"hs": ("time", np.ones(9000), HS)}, hours=range(9000), form=form)
    assert "cut short" in read.refusal(content[: int(share * len(content))])


@settings(derandomize=True, max_examples=8, deadline=None, database=None)
@given(centimetres=st.lists(st.integers(1, 1900), min_size=3, max_size=3))
def test_packed_heights_read_back(read, centimetres):
    packed = ("time", np.int16(centimetres), HS | {"scale_factor": np.float32(0.01)})
    assert read.labels(netcdf({"hs": packed}))["hs"].tolist() == [cm / 100 for cm in centimetres]
