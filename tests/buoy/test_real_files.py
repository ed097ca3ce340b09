import pandas as pd
import pytest
from real_files import real_data

from wavelens.buoy.labels import read_labels
from wavelens.buoy.settings import BuoySettings


@pytest.mark.parametrize(
    ("name", "count", "highest", "at"),
    [
        ("ndbc_42040_1998.txt", 8453, 10.88, "1998-09-27 19:00"),
        ("ndbc_42040_2005.txt", 8062, 16.91, "2005-08-29 11:00"),
        ("ndbc_42040_2015.txt", 8701, 3.85, "2015-10-26 13:50"),
        ("ndbc_46097_realtime.txt", 1082, 5.7, "2019-02-16 02:10"),
        ("44013.spec", 1073, 3.0, "2022-05-10 10:40"),
        ("swden.nc", 264, 2.594, "2008-05-29 05:00"),
        ("queensland_mooloolaba_2019.csv", 2819, 4.217, "2019-02-22 03:30"),
        ("buoy}2005-07.his", 48, 3.61, "2005-07-01 11:19"),
        ("spotter_20210929b.csv", 21, 0.975, "2021-09-03 22:12:01"),
        ("spotter_20180214.json", 8, 2.43, "2018-02-14 10:27:19"),
        ("IR_201511_TS_MO_61198.nc", 668, 4.22, "2015-11-01 15:00"),
    ],
)
def test_real_file_gives_its_known_labels_and_all_pass(name, count, highest, at):
    labels, faults = read_labels(
        [real_data("buoy") / name], BuoySettings(timezone="Australia/Brisbane")
    )
    peak = labels.loc[labels["hs"].idxmax()]
    assert faults == []
    assert len(labels) == count
    assert peak["hs"] == pytest.approx(highest, abs=5e-4)
    assert peak["time"] == pd.Timestamp(at, tz="UTC")
    assert (labels["quality"] == 1).all()


def test_cdip_file_that_is_all_flagged_says_so():
    labels, (fault,) = read_labels([real_data("buoy") / "028p0_d24_rt.nc"], BuoySettings())
    assert labels.empty
    assert "all 7 of its heights are flagged bad" in fault.cause
