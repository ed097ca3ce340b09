"""NDBC's text, Datawell's history and Spotter's JSON."""

import json

import numpy as np
import pytest

MEASURES = ["hs", "tp", "tz", "direction", "wind_speed", "wind_direction"]
NAMES = "WSPD GST  WVHT  DPD   APD  MWD  BAR"
VALUES = " 99 99.0 99.0  1.25  8.00  5.50  99 1013.0"
UNITS = "#yr mo dy hr mn degT m/s m/s m sec sec degT hPa"


@pytest.mark.parametrize(
    ("text", "time"),
    [
        (f"YY MM DD hh WD {NAMES}\n96 03 04 05 {VALUES}", "1996-03-04 05:00"),
        (f"YYYY MM DD hh WD {NAMES} TIDE\n2000 03 04 05 {VALUES}", "2000-03-04 05:00"),
        (f"YYYY MM DD hh mm WD {NAMES}\n2005 03 04 05 50 {VALUES}", "2005-03-04 05:50"),
        (f"#YY MM DD hh mm WDIR {NAMES}\n{UNITS}\n2020 03 04 05 40 {VALUES}", "2020-03-04 05:40"),
    ],
)
def test_ndbc_of_every_era_is_in_utc_and_metres(read, text, time):
    site = {"timezone": "+10:00", "height_unit": "ft"}
    assert read.times(text, **site) == [time]
    labels = read.labels(text, **site)
    np.testing.assert_array_equal(labels[MEASURES], [[1.25, 8, 5.5, 99, np.nan, 99]])


def test_ndbc_real_time_record_is_joined(read):
    labels = read.labels(
        "#YY MM DD hh mm WVHT DPD MWD\n"
        "2020 03 04 05 30  MM  MM  MM\n"
        "2020 03 04 05 20 1.4  MM 270\n"
        "2020 03 04 05 10 1.5  12  MM\n"
    )
    assert labels[["hs", "tp", "direction"]].to_numpy().tolist() == [[1.5, 12, 270]]
    assert labels["time"].dt.minute.tolist() == [10]


def test_ndbc_spec_gives_the_whole_sea_not_the_swell(read):
    text = "#YY MM DD hh mm SwH WVHT SwD STEEPNESS APD\n2020 03 04 05 40 0.3 0.5 ESE N/A 3.5"
    assert read.labels(text)["hs"].tolist() == [0.5]


@pytest.mark.parametrize("marks", [",.", ";,"])
def test_datawell_heights_are_centimetres(read, marks):
    row = "2020-03-04T05:29:59.999Z,12.5,280.0,20.0,7.25,215.0" + ",1.0" * 13
    row = row.translate(str.maketrans(",.", marks))
    labels = read.labels(f"North buoy\n{row}\n", name="buoy.HIS")
    assert labels.loc[0, MEASURES[:4]].tolist() == [2.15, 12.5, 7.25, 280]
    assert str(labels.loc[0, "time"]) == "2020-03-04 05:30:00+00:00"


def test_datawell_upcrossing_history_is_refused(read):
    row = "2020-03-04T05:30:00Z,100.0,350,9.1,280,8.8,215,8.2,140,6.5,0.7,250"
    assert "Hm0" in read.refusal(row, name="buoy$.his")


def test_spotter_json_with_wind(read):
    times = ["2020-03-04T05:00:00.000Z", "2020-03-04T06:00:00.000Z"]
    wave = {"significantWaveHeight": 1.5, "meanDirection": 10, "peakDirection": 20}
    data = {
        "waves": [{**wave, "timestamp": time} for time in times],
        "wind": [{"speed": 7.5, "direction": 200, "timestamp": times[1]}],
    }
    labels = read.labels(json.dumps({"data": data}))
    np.testing.assert_array_equal(
        labels[["hs", "direction", "wind_speed"]], [[1.5, 20, np.nan], [1.5, 20, 7.5]]
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"data": {"waves": [{"time', "JSON is broken"), ('{"message": "No"}', "no data.waves")],
)
def test_other_json_is_refused(read, text, words):
    assert words in read.refusal(text)
