import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wavelens.buoy.labels import read_labels
from wavelens.buoy.settings import BuoySettings, Period
from wavelens.common.files import write_csv

T0, T1, T2 = (f"2024-01-31T0{hour}:00:00Z" for hour in range(3))
TWO_STATIONS = f"Site,SiteNumber,time,hs\nCairns,01,{T0},1\nMackay,02,{T0},2\n"


def test_nothing_usable_has_the_usual_columns(read):
    nothing, faults = read_labels([], BuoySettings())
    assert faults == []
    assert nothing.dtypes.astype(str).to_dict() == {
        "time": "datetime64[ns, UTC]",
        **dict.fromkeys(["hs", "tp", "tz", "direction", "wind_speed", "wind_direction"], "float64"),
        "quality": "int64",
        "reason": "str",
        "simulated": "bool",
        "modelled": "bool",
        "middle_s": "float64",
    }
    pd.testing.assert_series_equal(read.labels(f"time,hs\n{T0},1").dtypes, nothing.dtypes)


def test_bad_files_do_not_stop_the_rest(read):
    paths = [read.folder / "absent.csv", read.save(f"time,hs\n{T0},1"), read.folder]
    labels, faults = read_labels(paths, BuoySettings())
    assert labels["hs"].tolist() == [1]
    assert [fault.file for fault in faults] == [str(paths[0]), str(paths[2])]


def test_later_file_replaces_and_withdraws_but_a_blank_leaves_alone(read):
    first = f"time,hs\n{T2},1.2\n{T1},1.1\n{T0},1.0"
    corrected = f"time,hs,qc\n{T0},1.5,1\n{T1},1.1,4\n{T2},,9"
    assert read.labels(first, corrected)["hs"].tolist() == [1.5, 1.2]
    assert read.labels(corrected, first)["hs"].tolist() == [1.0, 1.1, 1.2]


def test_within_a_file_the_last_good_row_wins(read):
    assert read.labels(f"time,hs,qc\n{T0},1,1\n{T0},2,1\n{T0},3,4")["hs"].tolist() == [2]


def test_several_stations_need_a_choice(read):
    assert "--station or buoy.station" in read.refusal(TWO_STATIONS)
    assert "no station 'Tweed'" in read.refusal(TWO_STATIONS, station="Tweed")
    assert read.labels(TWO_STATIONS, station="mackay")["hs"].tolist() == [2]
    assert read.labels(TWO_STATIONS, station="1")["hs"].tolist() == [1]


def test_files_of_different_stations_merge_only_when_told(read):
    files = f"buoy,time,hs\nA,{T0},1.0", f"buoy,time,hs\nB,{T1},1.1", f"time,hs\n{T2},1.2"
    labels, faults = read(*files)
    assert labels["hs"].tolist() == [1.2]
    assert [f.cause for f in faults] == ["the files come from different stations: 'A', 'B'"] * 2
    assert read.labels(*files, station="A, B")["hs"].tolist() == [1.0, 1.1, 1.2]


def test_written_labels_read_back_the_same(read):
    heights = [1.0, 1.1, 5.0, 1.2, 2.1, 1.3, 30, 1.2]
    rows = [f"2024-01-31T0{n}:00Z,{hs},10,{n == 1}" for n, hs in enumerate(heights)]
    adrift = Period(start="2024-01-31 07:00", end="2024-01-31", reason='adrift, "lost"')
    labels = read.labels("\n".join(["time,hs,wind_kn,simulated", *rows]), exclude=(adrift,))
    assert labels["quality"].tolist() == [1, 1, 4, 3, 3, 1, 4, 4]
    assert labels["simulated"].tolist() == [False, True, *[False] * 6]
    written = labels.to_csv(index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
    pd.testing.assert_frame_equal(read.labels(written, height_unit="ft"), labels, check_exact=True)


def test_reason_from_a_file_cannot_become_a_formula(read):
    written = read.folder / "written.csv"
    write_csv(read.labels(f"time,hs,quality,reason\n{T0},1,4,=1+1"), written)
    assert pd.read_csv(written)["reason"].tolist() == ["'=1+1"]


def as_ndbc(series):
    rows = (f"{time:%Y %m %d %H %M} {cm / 100:5.2f} 999" for time, cm in series)
    return "\n".join(["#YY  MM DD hh mm WVHT MWD", *rows])


def as_spreadsheet(series):
    rows = (f"{time:%d %b %Y;%I:%M %p};{cm // 100},{cm % 100:02}" for time, cm in series)
    return "\r\n".join(["Waves", "Date;Time (UTC);Hs (m)", *rows])


def as_stacked(series):
    rows = (f"{time.isoformat()},Hm0,{cm},cm" for time, cm in series)
    return "\n".join(["time,parameter,value,unit", *rows])


def as_datawell(series):
    return "\n".join(f"{time:%FT%T}.000Z,9,270,20,6,{cm}{',1' * 13}" for time, cm in series)


def as_spotter(series):
    waves = [{"timestamp": t.isoformat(), "significantWaveHeight": cm / 100} for t, cm in series]
    return json.dumps({"data": {"waves": waves}})


START = pd.Timestamp("1990-01-01", tz="UTC")
TIMES = st.integers(0, 20_000_000).map(lambda minutes: START + pd.Timedelta(minutes=minutes))
SERIES = st.dictionaries(TIMES, st.integers(1, 1900), min_size=1, max_size=6).map(dict.items)
each_format = pytest.mark.parametrize(
    ("write", "name"),
    [
        (as_ndbc, "b.txt"),
        (as_spreadsheet, "b.csv"),
        (as_stacked, "b.csv"),
        (as_datawell, "b.his"),
        (as_spotter, "b.json"),
    ],
)
seeded = settings(derandomize=True, max_examples=5, deadline=None, database=None)


@each_format
@seeded
@given(series=SERIES)
def test_any_series_reads_back(read, write, name, series):
    labels = read.labels(write(series), name=name)
    assert list(zip(labels["time"], labels["hs"], strict=True)) == [
        (time, cm / 100) for time, cm in sorted(series)
    ]


@each_format
@seeded
@given(series=SERIES, place=st.floats(0, 1), junk=st.binary(min_size=1, max_size=4))
def test_damage_gives_labels_or_a_named_cause(read, write, name, series, place, junk):
    content = write(series).encode()
    at = int(place * len(content))
    labels, faults = read(content[:at] + junk + content[at + 2 :], name=name)
    assert len(faults) <= 1
    assert faults or (len(labels) >= max(1, len(series) - 1) and (labels["hs"] > 0).all())
    assert not any(fault.cause.startswith("it cannot be read") for fault in faults)
