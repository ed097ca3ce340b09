"""The sea state of a station that has no labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from heights import STRANGER, as_labelled, coverage, relative_error, rows
from real_files import real_data
from seas import ROUGH, START, dataset_of, record_of, simulated
from sites import Site

from wavelens.api import Workspace
from wavelens.common.qartod import FAIL, SUSPECT
from wavelens.models.storage import WEIGHTS, StoredModel
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import RadarSettings, Zone
from wavelens.radar.settings import Site as SiteSettings
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording
from wavelens.wave_height.builtin import FOLDER, Builtin
from wavelens.wave_height.pretraining.__main__ import pretrain


def sea_state(model, sea, station=STRANGER, seed=0, cut=lambda sequence: sequence):
    recording = station.recording(START, sea, (seed,))
    zones = [record_of(cut(recording.sequence(zone)), None) for zone in station.radar.zones]
    (row,) = rows(model, [as_labelled(zones, sea.hs, 0)]).itertuples()
    return row


def test_it_is_small():
    assert (FOLDER / WEIGHTS).stat().st_size < 3e6


def test_it_gives_a_height_at_a_station_unlike_any_that_it_has_met(builtin, stranger_fresh):
    assert relative_error(builtin, stranger_fresh) < 0.2
    assert coverage(builtin, stranger_fresh) >= 0.8
    table = rows(builtin, stranger_fresh)
    assert (table.quality == SUSPECT).all()
    assert table.reason.str.contains("uncalibrated").all()


def test_without_the_antennas_height_it_gives_the_rest_and_says_what_is_missing(builtin):
    row = sea_state(replace(builtin, antenna_height_m=None), ROUGH)
    assert np.isnan([row.hs, row.hs_low, row.hmax, row.swell_hs]).all()
    assert (row.tp, row.direction) == (pytest.approx(8.5, abs=1), pytest.approx(80, abs=15))
    assert "--antenna-height" in row.reason


@pytest.mark.parametrize(
    ("frames", "rotation_time_s", "rows_kept"), [(16, 2.5, 96), (100, 1.1, 48)]
)
def test_it_takes_any_grid(frames, rotation_time_s, rows_kept, builtin):
    def oblong(sequence):
        return replace(
            sequence, y=sequence.y[:rows_kept], load=lambda: sequence.load()[:, :rows_kept]
        )

    radar = RadarSettings(
        zones={7: Zone(range_m=1400, bearing_deg=70)}, cells=96, cell_size_m=6, frames=frames
    )
    station = replace(STRANGER, radar=radar, rotation_time_s=rotation_time_s)
    row = sea_state(builtin, ROUGH, station, cut=oblong)
    assert row.hs_low < ROUGH.hs < row.hs_high < 2 * ROUGH.hs


@pytest.mark.parametrize("tp", [5.4, 6.3, 7.3])
def test_a_low_antenna_finds_a_wind_sea_beside_a_weaker_swell(tp, builtin):
    sea = SeaState(
        hs=0.045 * tp**2, tp=tp, direction=110, second_share=0.15, second_tp=11, second_direction=40
    )
    row = sea_state(builtin, sea, replace(STRANGER, antenna_height_m=25))
    assert (row.tp, row.direction) == (pytest.approx(tp, abs=1), pytest.approx(110, abs=15))


def test_swell_and_wind_sea_come_apart(builtin):
    sea = SeaState(hs=2, tp=5.8, direction=150, second_share=0.4, second_tp=12, second_direction=50)
    row = sea_state(
        builtin, sea, replace(STRANGER, radar=replace(STRANGER.radar, cells=96, frames=64))
    )
    assert (row.wind_sea_tp, row.swell_tp) == pytest.approx((5.8, 12), rel=0.12)
    assert (row.wind_sea_direction, row.swell_direction) == pytest.approx((150, 50), abs=15)
    assert (row.swell_hs / row.hs) ** 2 == pytest.approx(0.4, abs=0.15)
    assert np.hypot(row.swell_hs, row.wind_sea_hs) == pytest.approx(row.hs, abs=0.002)
    assert row.depth == pytest.approx(20, rel=0.1)


def test_the_command_works_outside_a_project(tmp_path):
    dataset_of(simulated()).to_netcdf(tmp_path / "first.nc")
    Site(tmp_path).wavelens("predict", "first.nc", "--antenna-height", 50, "--out", "sea.csv")
    (row,) = pd.read_csv(tmp_path / "sea.csv").itertuples()
    assert (row.hs, row.quality) == (pytest.approx(ROUGH.hs, rel=0.25), SUSPECT)


def test_a_cube_gets_a_wide_interval_until_it_is_told_where_it_lies(tmp_path):
    radar = RadarSettings(zones={1: Zone(range_m=700, bearing_deg=60)}, cells=96, frames=32)
    station = Station(SiteSettings(antenna_height_m=20, depth_m=40), radar)
    sea = SeaState(hs=2, tp=8, direction=70)
    frames = Recording(START, sea, station, (0,)).sequence(1).load()
    np.save(tmp_path / "20240131T060000.npy", frames[:, ::-1])

    def row(*options):
        geometry = "--cell-size", 7.5, "--rotation-time", 2.5, "--antenna-height", 20
        Site(tmp_path).wavelens(
            "predict", "20240131T060000.npy", "--out", "sea.csv", *geometry, *options
        )
        return pd.read_csv(tmp_path / "sea.csv").iloc[0]

    unplaced, placed = row(), row("--zone-at", 700, 60)
    assert unplaced.hs_low < sea.hs < unplaced.hs_high
    assert "--zone-at" in unplaced.reason
    assert placed.hs == pytest.approx(sea.hs, rel=0.2)
    assert "--zone-at" not in placed.reason


def predicted(name, tmp_path, **site):
    workspace = Workspace(
        tmp_path, settings={f"site.{k}": v for k, v in site.items()}, notify=print
    )
    (row,) = workspace.predict(real_data(f"radar/{name}")).itertuples()
    return row


def test_a_real_sea_has_its_known_period_and_a_plausible_height(tmp_path):
    row = predicted("xband_waves.nc", tmp_path, antenna_height_m=20, depth_m=500)
    assert row.tp == pytest.approx(8.9, abs=0.7)
    assert 0.5 < row.hs < 5  # it was not measured


def test_a_real_harbour_has_no_height(tmp_path):
    row = predicted("xband_harbour.nc", tmp_path, antenna_height_m=20)
    assert (np.isnan(row.hs), row.quality) == (True, FAIL)


def test_real_surf_shows_its_depth(tmp_path):
    assert 2.9 < predicted("surf_video.nc", tmp_path).depth < 4.6


@pytest.mark.slow
def test_a_seed_rebuilds_the_same_model(tmp_path, stranger_fresh):
    for name in "ab":
        pretrain(seed=3, basins=4, scratch=tmp_path / name, epochs=2).stored().save(tmp_path / name)
    assert (tmp_path / "a" / WEIGHTS).read_bytes() == (tmp_path / "b" / WEIGHTS).read_bytes()
    shares = Builtin.of(StoredModel.load(tmp_path / "a")).wave_shares([stranger_fresh[0].zones])
    assert shares.sum() == pytest.approx(1, abs=1e-4)
