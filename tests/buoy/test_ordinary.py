"""Agencies' tables, workbooks, instruments' files and model grids, as people really have them."""

import io
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from real_files import real_data

from wavelens.buoy.labels import at_middles, read_labels
from wavelens.buoy.settings import BuoySettings
from wavelens.common.files import write_csv

NDBC = "#YY MM DD hh mm WVHT DPD APD MWD\n"
BANDS = np.arange(5, 30) / 100  # a flat spectrum of 1 m2/Hz over these has an Hs of 2 m
TRIAXYS = (
    "TRIAXYS BUOY DATA REPORT\nTYPE = NON-DIRECTIONAL SPECTRUM\nDATE = 2024-05-06 09:00(UTC+2)\n"
    "NUMBER OF FREQUENCIES = 25\nCOLUMN 1 = FREQUENCY (Hz)\nCOLUMN 2 = SPECTRAL DENSITY\n"
    + "".join(f"{band:.3f} 1.0\n" for band in BANDS)
)
DATAWELL = "1\n200\n6\n1\n20\n9\n7\n0\n0\n0\n90\n60\n" + "".join(
    f"{b},1,200,30,0,2\n" for b in BANDS
)
NORTEK = "".join(
    f"$PNORW,050624,0{hour}0000,3,4,2.0,1.9,2.4,3.1,5,9,5,200,20,200,0.9,15,0,0,0.1,80,{error}*7F\n"
    for hour, error in ((7, "0000"), (8, "0D8B"))
)
NDBC_SPECTRA = f"#YY MM DD hh mm {' '.join(f'{b:.4f}'[1:] for b in BANDS)}\n" + "".join(
    f"2024 05 06 0{hour} 00{f' {density}' * 25}\n" for hour, density in ((7, 1.0), (8, 999.0))
)
FILES = {
    "a.NONDIRSPEC": TRIAXYS,
    "a}2024-05-06T07h00Z.spt": DATAWELL,
    "a.log": NORTEK + "$PNORW,050624,090000,3,4,2",
    "a.txt": NDBC_SPECTRA,
    "axys.csv": "DataTimeStamp,Hsig,HM0\n2024-05-06 07:00:00,1.9,2.0\n",
    "both.csv": "time,Hs (H1/3),Hs (Hm0)\n2024-05-06 07:00:00,1.9,2.0\n",
    "puertos.csv": "Fecha (GMT)\tAltura Signif. del Oleaje(m)\n2024 05 06 07\t2.0\n",
    "rws.csv": (
        "GROOTHEID_ CODE;EENHEID_CODE;WAARNEMINGDATUM;WAARNEMINGTIJD (MET/CET);NUMERIEKEWAARDE\n"
        "Hm0;cm;06-05-2024;07:00:00;200\nHm0;cm;06-05-2024;08:00:00;999999999\n"
    ),
}


def only_label(labels):
    (row,) = labels.itertuples()
    return f"{row.time:%Y-%m-%d %H:%M}", round(row.hs, 2)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_kind_of_file_gives_its_label(read, name, encoding):
    labels = read.labels(FILES[name].encode(encoding), name=name, timezone="UTC")
    assert only_label(labels) == ("2024-05-06 07:00", 2)


@pytest.mark.parametrize("name", FILES)
@settings(derandomize=True, max_examples=12, deadline=None, database=None)
@given(place=st.floats(0, 1), junk=st.binary(max_size=6), cut=st.booleans())
def test_any_damage_gives_labels_or_one_line(read, name, place, junk, cut):
    whole = FILES[name].encode()
    at = int(place * len(whole))
    damaged = whole[:at] + junk + (b"" if cut else whole[at + len(junk) :])
    labels, faults = read(damaged, name=name, timezone="UTC")
    assert len(labels) or len(faults) == 1
    assert np.isfinite(labels.hs).all()
    assert all("\n" not in str(fault) for fault in faults)


def test_any_table_is_read_once_its_columns_are_named(read):
    text = "Päivä;Kello;Aallonkorkeus\n6.5.24;klo 7.00;2,0\n"
    assert "buoy.time_column" in read.refusal(text)
    named = {"time_column": "Päivä, Kello", "height_column": "Aallonkorkeus", "timezone": "UTC"}
    assert "buoy.time_format" in read.refusal(text, date_order="day-first", **named)
    labels = read.labels(text, time_format="%d.%m.%y klo %H.%M", **named)
    assert only_label(labels) == ("2024-05-06 07:00", 2)


def workbook(**sheets):
    with pd.ExcelWriter(content := io.BytesIO(), engine="xlsxwriter") as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return content.getvalue()


def test_a_workbook_is_read_from_the_sheet_that_holds_heights(read):
    midnight = datetime.fromisoformat("2024-05-06")
    waves = [["North buoy", None], ["Time (UTC)", "Hs (cm)"], [midnight, 200]]
    labels = read.labels(workbook(notes=[["Read me"]], waves=waves), name="a.xlsx")
    assert only_label(labels) == ("2024-05-06 00:00", 2)
    assert "several of its sheets" in read.refusal(
        workbook(north=waves, south=waves), name="a.xlsx"
    )


def test_ndbc_files_of_two_stations_are_not_merged(read):
    text = NDBC + "2024 05 06 07 40 2.0 8 5 200\n"
    paths = [read.save(text, name) for name in ("42040h2024.txt", "42040.txt", "ab12_46097.txt")]
    assert read_labels(paths[:2], BuoySettings())[1] == []
    labels, faults = read_labels(paths, BuoySettings())
    assert (len(labels), len(faults)) == (0, 3)
    assert "different stations: '42040', '46097'" in faults[0].cause
    assert len(read_labels(paths, BuoySettings(station="46097"))[0]) == 1


@pytest.mark.parametrize(
    ("rows", "times", "middles"),
    [
        (["07 50 2.0 8 5 200", "07 40 2.0 8 5 200"], ["07:40"], ["07:30"]),
        (["07 50 2.0 8 5 200", "07 40 2.0 MM 5 200"], ["07:40"], ["07:30"]),
        (["07 50 2.0 8 5 200", "08 50 2.0 8 5 200"], ["07:50", "08:50"], ["07:30", "08:30"]),
        (["07 20 2.0 8 5 200", "07 30 2.0 9 5 200"], ["07:20", "07:30"], ["07:10", "07:20"]),
    ],
)
def test_an_ndbc_record_counts_once_and_at_the_middle_of_its_sample(
    read, rows, times, middles, tmp_path
):
    labels = read.labels(NDBC + "".join(f"2024 05 06 {row}\n" for row in rows))
    assert (labels.time.dt.strftime("%H:%M").tolist(), labels.tp.notna().all()) == (times, True)
    write_csv(labels, tmp_path / "labels.csv")
    again = read.labels((tmp_path / "labels.csv").read_text())
    assert at_middles(again).time.dt.strftime("%H:%M").tolist() == middles


def test_a_time_with_bounds_is_matched_at_their_middle(read, tmp_path):
    attributes = {"units": "seconds since 2024-05-06", "bounds": "span"}
    variables = {"waveHs": ("waveTime", [2.0]), "span": (("waveTime", "ends"), [[0, 1600]])}
    xr.Dataset(variables, {"waveTime": ("waveTime", [0], attributes)}).to_netcdf(tmp_path / "a.nc")
    labels = read.labels((tmp_path / "a.nc").read_bytes())
    assert str(at_middles(labels).time[0]) == "2024-05-06 00:13:20+00:00"


@pytest.mark.parametrize(
    "text",
    [
        "time,hs,tp,tp_qc,dp,dp_qc\n2024-05-06T07:00Z,2,25,4,20,4\n",
        "Date/Time (GMT)\tFlag\tHs (Hm0)(m)\tTp (s)\tDirp (degrees)\n"
        "2024-05-06 07:00\t2\t2\t25\t20\n",
        "variable,time,value,value_qc\nVHM0,2024-05-06T07:00Z,2,1\nVTPK,2024-05-06T07:00Z,25,4\n",
    ],
)
def test_a_period_or_direction_flagged_bad_is_left_empty(read, text):
    (row,) = read.labels(text).itertuples()
    assert (row.hs, row.quality, np.isnan([row.tp, row.direction]).all()) == (2, 1, True)


def test_a_models_grid_is_read_at_the_nearest_sea_and_marked(read, tmp_path):
    heights = np.array([[[1.0, 3, 3], [2, np.nan, np.nan], [1, 3, 3]]])
    axes = {"valid_time": pd.to_datetime(["2024-05-06 07:00"]), "latitude": [61, 60.5, 60]}
    axes["longitude"] = [354.5, 355, 355.5]
    xr.Dataset({"swh": (list(axes), heights, {"units": "m"})}, axes).to_netcdf(tmp_path / "a.nc")
    content = (tmp_path / "a.nc").read_bytes()
    assert "buoy.latitude" in read.refusal(content)
    assert "no sea near" in read.refusal(content, latitude=60.5, longitude=5)
    labels = read.labels(content, latitude=60.5, longitude=-5)
    assert (only_label(labels), labels.modelled.item()) == (("2024-05-06 07:00", 2), True)


def test_the_examples_beside_the_checkout_give_their_answers():
    answers = real_data("ordinary/answers.json")
    for name, case in json.loads(answers.read_text()).items():
        if case["use"] == "labels":
            zone, right = (case["options"] or [None])[-1], case["right"]
            labels, faults = read_labels([answers.with_name(name)], BuoySettings(timezone=zone))
            highest = labels.loc[labels.hs.idxmax()]
            assert (faults, len(labels)) == ([], right["labels"]), name
            assert highest.hs == pytest.approx(right["highest_hs"], abs=0.005), name
            assert highest.time == pd.Timestamp(right["time_of_highest"]), name
