import pytest


def table(*stamps, header="time"):
    return f"{header};hs\n" + "".join(f"{stamp};1.{n}\n" for n, stamp in enumerate(stamps))


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-01-31 18:30",
        "2024/1/31 18:30:00.000",
        "31.01.2024 18:30",
        "1/31/2024 6:30\N{NARROW NO-BREAK SPACE}PM",
        "31-Jan-24 18h30",
        "Wednesday, January 31st, 2024 18:30",
        "202401311830",
        "20240131T183000",
        "45322,770833333",
    ],
)
def test_local_time_in_any_spelling(read, stamp):
    assert read.times(table(stamp), timezone="+10:00") == ["2024-01-31 08:30"]


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("time", "2024-01-31T08:30:00Z"),
        ("time", "2024-01-31 03:00 -0530"),
        ("time", "1706689800"),
        ("time", "1706689800000"),
        ("Date/Time (GMT)", "2024-01-31 08:30"),
        ("TimeUTC", "2024-01-31 08:30"),
        ("Date/Time (AEST)", "2024-01-31 18:30"),
        ("time (UTC)", "2024-01-31 09:30+01:00"),
    ],
)
def test_zone_in_the_file_beats_the_setting(read, header, stamp):
    assert read.times(table(stamp, header=header), timezone="Asia/Tokyo") == ["2024-01-31 08:30"]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Date;Time", "31/01/2024;00:30", "31/01/2024;18:00"),
        ("Date;Time", "2024-01-31 00:00:00;30", "2024-01-31 00:00:00;1800"),
        ("Date;Time", "20240131;003000", "20240131;180000"),
        ("Date;Hour;Minute", "2024-01-31;0;30", "2024-01-31;18;0"),
        ("Year;Month;Day;Time", "2024;1;31;12:30 am", "2024;1;31;6:00 pm"),
        ("year;month;day;hour;min", "24;1.0;31;0;30", "24;Jan;31;18;0"),
    ],
)
def test_time_in_several_columns(read, header, first, second):
    times = read.times(table(first, second, header=header), timezone="UTC")
    assert times == ["2024-01-31 00:30", "2024-01-31 18:00"]


def test_midnight_left_off_or_written_as_24(read):
    times = read.times(table("2024-01-30", "2024-01-30 24:00"), timezone="UTC")
    assert times == ["2024-01-30 00:00", "2024-01-31 00:00"]


def test_one_late_day_settles_the_order_of_the_whole_file(read):
    times = read.times(table("02/01/2024 06:00", "02/13/2024 06:00"), timezone="UTC")
    assert times == ["2024-02-01 06:00", "2024-02-13 06:00"]


@pytest.mark.parametrize(("order", "date"), [("day-first", "02-01"), ("month-first", "01-02")])
def test_order_from_the_settings(read, order, date):
    times = read.times(table("01/02/24 06:00"), timezone="UTC", date_order=order)
    assert times == [f"2024-{date} 06:00"]


@pytest.mark.parametrize(
    ("stamps", "settings", "words"),
    [
        (["2024-01-31 06:00"], {}, "--timezone or buoy.timezone"),
        (["2024-01-31 06:00 BST"], {}, "--timezone or buoy.timezone"),
        (["01/02/2024 06:00Z"], {}, "--date-order or buoy.date_order"),
        (["19/01/13 06:00Z"], {}, "day-first or year-first"),
        (["13/01/2024 06:00Z", "01/14/2024 06:00Z"], {}, "mix orders"),
        (["01/13/2024 06:00Z"], {"date_order": "day-first"}, "'01/13/2024' is not day-first"),
        (["2024-01-31", "2024-02-01"], {"timezone": "UTC"}, "no time of day"),
        (["2024-02-30 06:00Z"], {}, "line 2 has the time '2024-02-30 06:00Z'"),
        (["2024-01-31 06:00+99"], {}, "not a time"),
    ],
)
def test_doubt_is_never_guessed_away(read, stamps, settings, words):
    assert words in read.refusal(table(*stamps), **settings)


@pytest.mark.parametrize("step", [1, -1])
def test_repeated_hour_is_told_apart_by_row_order(read, step):
    clocks = ["00:30", "01:00", "01:30", "01:00", "01:30", "02:00"]
    rows = [f"2024-10-27 {clock},1.{n}" for n, clock in enumerate(clocks)][::step]
    labels = read.labels("\n".join(["time,hs", *rows]), timezone="Europe/London")
    assert labels["time"].dt.strftime("%H%M").tolist() == [
        *("2330", "0000", "0030", "0100", "0130", "0200")
    ]
    assert labels["hs"].tolist() == [1.0, 1.1, 1.2, 1.3, 1.4, 1.5]


@pytest.mark.parametrize("day", ["2024-03-31", "2024-10-27"])
def test_skipped_or_doubtful_hour_is_reported(read, day):
    labels, (fault,) = read(table(f"{day} 00:30", f"{day} 01:30"), timezone="Europe/London")
    assert labels["hs"].tolist() == [1.0]
    assert "line 3" in fault.cause
    assert "daylight saving" in fault.cause
