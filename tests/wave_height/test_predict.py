from dataclasses import astuple, replace
from types import SimpleNamespace

import numpy as np
import pytest
import wavespectra
from compliance_checker.runner import CheckSuite, ComplianceChecker
from heights import QUICK, as_labelled, fitted, labelled, rows
from seas import PAPER, SMALL, dataset_of, record_of, sequence_of, simulated

from wavelens.cache import Cache
from wavelens.common.qartod import FAIL, PASS, SUSPECT
from wavelens.radar.quality import Verdict
from wavelens.radar.settings import ArrayGeometry, ExtractSettings
from wavelens.wave_height.output import write_predictions
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.sea_state import JudgedZone, combine_verdicts
from wavelens.wave_height.settings import PRESETS


def zone(hs, **changes):
    return labelled(hs, **changes).zones[0]


def moved(record):
    return replace(record, grid=replace(record.grid, east_m=1900.0, north_m=600.0))


@pytest.mark.parametrize(
    ("make", "quality", "words"),
    [
        (lambda: zone(2.5), PASS, ""),
        (lambda: zone(2.5, gain_db=12), PASS, ""),
        (lambda: zone(2.5, gain_db=-14), SUSPECT, "receiver's floor"),
        (lambda: zone(8), SUSPECT, "may be higher"),
        (lambda: replace(zone(2.5), simulated=False), SUSPECT, "trained on simulated"),
        (lambda: moved(zone(2.5)), SUSPECT, "zone in this place"),
        (lambda: zone(2.5, wind_speed=1), FAIL, "no wave signal"),
        (lambda: record_of(sequence_of(np.zeros((32, 64, 64)))), FAIL, "blank"),
    ],
)
def test_a_prediction_says_how_far_to_trust_it(model, make, quality, words):
    (row,) = rows(model, [as_labelled([make()], 0, 0)]).itertuples()
    assert row.quality == quality
    assert np.isnan([row.hs, row.hs_high, row.tp, row.direction]).tolist() == [quality == FAIL] * 4
    assert words in row.reason


@pytest.mark.parametrize(("year", "simulated"), [(1970, True), (2099, True), (2099, False)])
def test_a_date_that_cannot_be_right_is_suspect(model, year, simulated):
    time_ms = int(np.datetime64(f"{year}-06-01", "ms").astype(int))
    record = replace(zone(2.5), time_ms=time_ms, simulated=simulated)
    (row,) = Predictor.of(model).estimate([record], []).itertuples()
    assert (row.quality, "radar's clock" in row.reason) == (SUSPECT, True)


def test_the_usual_axes_can_override_a_models_own():
    radar = replace(SMALL.radar, arrays=ArrayGeometry(axes="x,y,time"))
    predictor = Predictor(replace(SMALL, radar=radar), ExtractSettings(), None)
    assert (
        predictor.with_geometry(ArrayGeometry(), ["axes"]).station.radar.arrays.axes == "time,y,x"
    )


def test_a_model_of_raw_points_says_when_the_grey_scale_has_changed(recordings):
    raw = fitted(recordings, replace(PRESETS["paper"], points=32, width=16, heads=2, epochs=1))
    assert "brightness" in rows(raw, [labelled(2.5, gain_db=12)]).reason.item()


def test_a_model_without_the_builtin_one_refuses_another_grid(recordings):
    law, faults = fitted(recordings, replace(QUICK, model="law")), []
    assert Predictor.of(law).estimate([record_of(simulated(station=PAPER))], faults).empty
    assert (
        "128 x 128 cells (7.5 x 7.5 m, 2.5 s apart), but the model was trained" in faults[0].cause
    )


@pytest.mark.parametrize(
    ("reasons", "verdict"),
    [
        (["", "", "rain"], Verdict(PASS, "zone 3: rain")),
        (["", "rain", "ships"], Verdict(SUSPECT, "zone 2: rain; zone 3: ships")),
        (["calm"] * 3, Verdict(FAIL, "calm")),
    ],
)
def test_a_recording_is_as_good_as_the_zones_that_it_uses(reasons, verdict):
    zones = [
        JudgedZone(SimpleNamespace(zone=number), Verdict(FAIL if reason else PASS, reason))
        for number, reason in enumerate(reasons, start=1)
    ]
    assert combine_verdicts(zones) == verdict


def test_a_recording_averages_the_zones_that_have_a_height(model):
    zones = [labelled(2, zones=(1, 2)), labelled(2, zones=(3,), wind_speed=1)]
    (whole,) = rows(model, zones).itertuples()
    assert (whole.hs, whole.zones) == (
        pytest.approx(rows(model, zones, per_zone=True).hs.mean(), abs=1e-3),
        2,
    )


def test_intervals_hold_the_truth_and_widen_with_the_sea_and_without_a_zone(model):
    heights = np.linspace(1.2, 3.8, 20)
    fresh = [labelled(hs, 100 + n, (1, 2)) for n, hs in enumerate(heights)]
    both, lone = rows(model, fresh), rows(model, [replace(e, zones=e.zones[:1]) for e in fresh])
    assert ((both.hs_low < heights) & (heights < both.hs_high)).mean() >= 0.8
    wide, wider = (table.hs_high - table.hs_low for table in (both, lone))
    assert wide[-5:].mean() > 1.5 * wide[:5].mean()
    assert wider.mean() > wide.mean()


def test_zones_find_their_recording_however_the_files_are_ordered(model, tmp_path):
    for name, zone, hours in (("a", 1, 1), ("b", 1, 0), ("c", 2, 1), ("d", 2, 0), ("e", 2, 0)):
        dataset = dataset_of(simulated(zone=zone, seed=hours))
        dataset.assign_coords(time=dataset.time + np.timedelta64(hours, "h")).to_netcdf(
            tmp_path / f"{name}.nc"
        )
    table, (fault,) = Predictor.of(model).predict([tmp_path], Cache())
    assert (table.time.dt.hour.tolist(), table.zones.tolist()) == ([6, 7], [2, 2])
    assert table.tp.tolist() == pytest.approx([8.5] * 2, abs=1)
    assert "same time and zone" in fault.cause


@pytest.mark.parametrize("per_zone", [False, True])
def test_netcdf_is_cf_and_wavespectra_finds_the_same_sea_in_it(model, per_zone, tmp_path):
    recordings = [labelled(2, 1, (1, 2)), labelled(3, 2), labelled(1, 3, wind_speed=1)]
    table = rows(model, recordings, per_zone=per_zone, spectra=True)
    write_predictions(table, path := tmp_path / "sea.nc")

    CheckSuite.load_all_available_checkers()
    report = tmp_path / "cf.txt"
    passed, crashed = ComplianceChecker.run_checker(
        str(path), ["cf:1.11"], 0, "lenient", output_filename=str(report)
    )
    assert (passed, crashed) == (True, False), report.read_text()

    with wavespectra.read_wavespectra(path) as opened:
        sea = (opened.sel(zone=2) if per_zone else opened).isel(time=1).load()
    row = table.iloc[-2]
    assert float(sea.efth.spec.hs(tail=False)) == pytest.approx(row.hs, rel=0.01)
    assert float(sea.efth.spec.tp()) == pytest.approx(row.tp, abs=0.6)
    assert float(sea.efth.spec.tm02()) == pytest.approx(row.tm02, rel=0.02)
    assert float(sea.efth.spec.dpm()) == pytest.approx(80, abs=15)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (7.5, 2.5, "time,y,x", "south")),
        ({"axes": "x,y,time"}, (7.5, 2.5, "x,y,time", "south")),
        ({"rotation_time_s": 2.4}, (7.5, 2.4, "time,y,x", "south")),
        ({"cell_size_m": 5, "rotation_time_s": 2}, (5, 2, "time,y,x", "north")),
    ],
)
def test_what_is_said_of_bare_arrays_is_never_ignored(given, expected):
    trained = ArrayGeometry(cell_size_m=7.5, rotation_time_s=2.5, first_row="south")
    station = replace(SMALL, radar=replace(SMALL.radar, arrays=trained))
    predictor = Predictor(station, ExtractSettings(), None).with_geometry(ArrayGeometry(**given))
    assert astuple(predictor.station.radar.arrays) == expected
