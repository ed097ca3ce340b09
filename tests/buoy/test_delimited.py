import numpy as np
import pytest

T0, T1, T2, T3 = (f"2024-01-31T0{hour}:00:00Z" for hour in range(4))
PLAIN = f"time,hs,tp\n{T0},1.25,8.5\n{T1},1.5,9\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t").replace("\n", "\r"),
        PLAIN.replace(",", "   "),
        PLAIN.replace("\n", ",\r\n\r\n,,\r\n"),
        "\N{ZERO WIDTH NO-BREAK SPACE}" + PLAIN.upper(),
        "Hs over time\n\n# exported 2024-02-01\n" + PLAIN,
        "Hs, time\n" + PLAIN,
        "sep=,\n# " + PLAIN,
        f'"note","Tp", "Hs",time\n"a, b\nc",8.5,"1,25",{T0}\n,9,1.5E0,{T1}',
        f"time,hs,tp,sst \xb0C,note\n{T0},1.25,8.5,20\n{T1},1.5,9,20,ok\n".encode("latin-1"),
    ],
)
def test_one_table_however_it_is_saved(read, text):
    labels = read.labels(text)
    assert labels[["hs", "tp"]].to_numpy().tolist() == [[1.25, 8.5], [1.5, 9]]


@pytest.mark.parametrize(
    ("name", "value", "metres"),
    [
        ("H_s", 2, 2),
        ("Significant wave height (Hm0) (m)", 2, 2),
        ("wave_height_ft", 10, 3.048),
        ("Hm0 [cm]", 99, 0.99),
        ("Hs in centimetres", 999, 9.99),
    ],
)
def test_height_by_name_and_unit(read, name, value, metres):
    assert read.labels(f"time,{name}\n{T0},{value}")["hs"].tolist() == [metres]


@pytest.mark.parametrize("name", ["SwH", "Swell Hs", "Hs (swell)", "Hmax", "Wave height (max)"])
def test_other_heights_are_not_hs(read, name):
    assert "no column is a significant wave height" in read.refusal(f"time,{name}\n{T0},2")


def test_settings_name_the_column_and_its_unit(read):
    text = f"time,hs,Houle (bouée 2)\n{T0},7,150"
    assert read.labels(text, height_column="houle", height_unit="cm")["hs"].tolist() == [1.5]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"time,hs\n{T0},150", "buoy.height_unit"),
        (f"time,hs (fathoms)\n{T0},1", "'fathoms'"),
        (f"time,Hs,Hs\n{T0},1,2", "more than one column"),
        ("when,hs\nnoon,1", "no column is a time"),
        ("time,hs\n", "no rows"),
        (f"time,hs\n{T0},-99.9\n{T1},99.00\n{T2},0\n{T3},NaN", "every wave height"),
        (f'time,hs,note\n{T0},1,"open\n{T1},2,\n', "quotes"),
    ],
)
def test_unusable_table_names_its_cause(read, text, words):
    assert words in read.refusal(text)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (f"{T2},about 2,8", "line 4 has the height 'about 2'"),
        ("Total,2.75,", "line 4 has the time 'Total'"),
        (f"{T2},1,5,8,5", "line 4 has too few or too many cells"),
        (f"{T2},1", "line 4 has too few or too many cells"),
    ],
)
def test_unreadable_row_is_reported_and_the_rest_kept(read, row, words):
    labels, (fault,) = read(PLAIN + row)
    assert labels["hs"].tolist() == [1.25, 1.5]
    assert fault.cause.startswith("1 of 3 rows")
    assert words in fault.cause


def test_rows_above_a_repeated_header_are_kept(read):
    labels, (fault,) = read(f"{PLAIN}time,hs,tp\n{T2},1.75,9")
    assert labels["hs"].tolist() == [1.25, 1.5, 1.75]
    assert "line 4" in fault.cause


def test_unreadable_period_is_reported_and_its_height_kept(read):
    labels, (fault,) = read(f"time,hs,tp\n{T0},1,8 s")
    assert labels["hs"].tolist() == [1]
    assert "line 2 has '8 s'" in fault.cause


def test_erddap_with_a_line_of_units(read):
    labels = read.labels(
        "station_id,time,SignificantWaveHeight,PeakPeriod,WindSpeed,WindDirection\n"
        ",UTC,cm,s,knots,degrees_true\n"
        "Berth B,2024-01-31 00:00,250,11.1,18,WSW\n"
    )
    measures = labels.loc[0, ["hs", "tp", "wind_speed", "wind_direction"]]
    assert measures.tolist() == [2.5, 11.1, 9.26, 247.5]


@pytest.mark.parametrize(
    ("header", "flags", "kept"),
    [
        ("hs,hs_qc", [1, 3, 4, 9], {1.0: 1, 1.1: 3}),
        ("hs,Quality", ["good", "Suspect", "BAD", ""], {1.0: 1, 1.1: 3, 1.3: 1}),
        ("Hs(Hm0)(m),Flag", [0, 1, 4, 9], {1.0: 1, 1.2: 1}),
    ],
)
def test_provider_flags(read, header, flags, kept):
    rows = [f"{time},1.{n},{flags[n]}" for n, time in enumerate([T0, T1, T2, T3])]
    labels = read.labels("\n".join([f"time,{header}", *rows]))
    assert dict(zip(labels["hs"], labels["quality"], strict=True)) == kept


def test_meds_is_month_first_in_utc_with_its_own_flags(read):
    text = (
        "STN_ID,DATE,Q_FLAG,DEPTH,VCAR,VTPK,VWH$,WDIR,WSPD,WDIR,WSPD,\n"
        "C44137,01/02/2020 03:00,1,4000,2.5,9.1,2.4,270,8,272,7\n"
        "C44137,01/02/2020 04:00,7,4000,2.6,9.1,2.5,270,8,272,7\n"
    )
    assert read.times(text, timezone="+10:00", date_order="day-first") == ["2020-01-02 03:00"]
    assert read.labels(text).loc[0, ["hs", "wind_speed"]].tolist() == [2.5, 8]


def test_one_value_a_row(read):
    labels = read.labels(
        "variable,platform_id,time,value,value_qc\n"
        f"VTPK,62001,{T0},9,1\nVHM0,62002,{T0},5,1\nVTPK,62002,{T0},14,1\nVZMX,62001,{T0},4,1\n"
        f"VHM0,62001,{T0},2,1\nVHM0,62001,{T1},2.1,3\nVHM0,62001,{T2},2.2,2\n",
        station="62001",
    )
    np.testing.assert_array_equal(labels[["hs", "tp"]], [[2, 9], [2.2, np.nan]])
