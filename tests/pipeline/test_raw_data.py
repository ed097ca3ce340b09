from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from real_files import real_data
from seas import SMALL, dataset_of, read_records, record_of, simulated

from wavelens.cache import Cache
from wavelens.errors import WavelensError
from wavelens.pipeline.examples import quality_table, usable_sequences
from wavelens.pipeline.raw_data import read_raw_data
from wavelens.pipeline.simulated_site import Campaign, simulate_site
from wavelens.project import Project
from wavelens.settings import Params

PARAMS = Params(site=SMALL.site, radar=SMALL.radar)


def simulate(root, **campaign):
    raw = root / "data/raw"
    return simulate_site(Campaign(**campaign), PARAMS, raw, raw / "truth")


def test_every_fault_of_the_index_is_listed(tmp_path):
    (tmp_path / "data/raw/radar").mkdir(parents=True)
    sequence = simulated()
    files = {
        "good": sequence,
        "repeat": sequence,
        "slow": replace(sequence, zone=3, seconds=sequence.seconds * 60),
        "undated": replace(sequence, start=np.datetime64("1970-01-01")),
    }
    for name, each in files.items():
        dataset_of(each).to_netcdf(tmp_path / "data/raw/radar" / f"{name}.nc")
    raw = read_raw_data(Project(tmp_path), PARAMS, Cache())
    assert raw.recordings.file.tolist() == ["data/raw/radar/good.nc"]
    causes = {fault.file.rpartition("/")[2]: fault.cause for fault in raw.faults}
    assert causes == {
        "repeat.nc": "it has the same time and zone as data/raw/radar/good.nc",
        "slow.nc": "its rotation_time_s is implausible (150.0)",
        "undated.nc": "its time is implausible (1970-01-01 00:00:00+00:00)",
    }


def test_failed_sequences_and_odd_cells_stay_out_of_training():
    good = record_of(simulated())
    odd = replace(good, grid=replace(good.grid, dx_m=5, dy_m=5), file="odd")
    faster = replace(good, grid=replace(good.grid, rotation_time_s=1.5), file="faster")
    rain = replace(record_of(simulated(fault="rain")), file="rain")
    records = [replace(good, file="a"), faster, odd, rain]
    usable, faults = usable_sequences(quality_table(records))
    assert usable.file.tolist() == ["a", "faster"]
    assert {fault.file for fault in faults} == {"odd", "rain"}


def test_a_simulated_site_is_marked_and_its_buoy_is_near_the_truth(tmp_path):
    truth = simulate(tmp_path, recordings=6)
    raw = read_raw_data(Project(tmp_path), PARAMS, Cache())
    assert (len(raw.recordings), raw.faults) == (18, [])
    assert raw.recordings.simulated.all()
    assert raw.labels.simulated.all()
    assert raw.labels.hs.mean() == pytest.approx(truth.hs.mean(), rel=0.15)


def test_a_second_simulation_follows_the_first_and_never_overlaps_it(tmp_path):
    first, second = simulate(tmp_path, recordings=2), simulate(tmp_path, recordings=2)
    assert second.index[0] == first.index[-1] + pd.Timedelta(hours=4)
    with pytest.raises(WavelensError, match="simulated before"):
        simulate(tmp_path, recordings=2, start=first.index[1])


def test_polar_and_cartesian_files_of_one_site_give_the_same_points(tmp_path):
    for polar in (False, True):
        simulate(tmp_path / str(polar), recordings=1, polar=polar)
    cartesian, polar = (
        read_records(tmp_path / name / "data/raw/radar", station=SMALL)[0]
        for name in ("False", "True")
    )
    assert len(polar) == 3
    for one, other in zip(cartesian, polar, strict=True):
        np.testing.assert_allclose(one.points[:10, 3], other.points[:10, 3], rtol=0.03)


def test_a_real_record_is_replayed_and_becomes_the_labels(tmp_path):
    truth = simulate(tmp_path, recordings=3, sea_states=real_data("buoy/ndbc_42040_2005.txt"))
    labels = read_raw_data(Project(tmp_path), PARAMS, Cache()).labels.set_index("time")
    assert truth.iloc[0][["hs", "tp", "direction"]].tolist() == [1.93, 8.33, 150]
    assert labels.hs[truth.index].tolist() == truth.hs.tolist()
