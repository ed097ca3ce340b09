from datetime import UTC, date, datetime, timedelta

import pytest

from wavelens.buoy.settings import BuoySettings, Period


@pytest.mark.parametrize(
    ("name", "hours"), [("UTC", 0), ("+10:00", 10), ("-03:30", -3.5), ("Asia/Tokyo", 9)]
)
def test_zone_by_name_or_offset(name, hours):
    moment = datetime(2024, 1, 1, tzinfo=BuoySettings(timezone=name).zone)
    assert moment.utcoffset() == timedelta(hours=hours)


@pytest.mark.parametrize(
    "bad",
    [
        {"timezone": "Mars/Olympus"},
        {"timezone": "+25:00"},
        {"timezone": "Australia"},
        {"timezone": ""},
        {"date_order": "dmy"},
        {"height_unit": "yards"},
    ],
)
def test_bad_value_is_refused_by_its_key(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        BuoySettings(**bad)


@pytest.mark.parametrize("end", [date(2024, 1, 2), "2024-01-02"])
def test_bare_end_date_includes_its_day(end):
    period = Period(start=date(2024, 1, 2), end=end)
    assert period.first == datetime(2024, 1, 2, tzinfo=UTC)
    assert period.last == datetime(2024, 1, 2, 23, 59, 59, 999_999, tzinfo=UTC)


def test_period_is_utc_unless_it_says():
    period = Period(start="2024-01-02 06:00+10:00", end="2024-01-02 00:00")
    assert period.last - period.first == timedelta(hours=4)


@pytest.mark.parametrize(("end", "words"), [("2023-12-31", "before"), ("31/12/2024", "like")])
def test_bad_period_is_refused(end, words):
    with pytest.raises(ValueError, match=words):
        Period(start="2024-01-01", end=end)
