import pytest

from wavelens.common.times import milliseconds, period_end, period_start

DAY_MS = 86_400_000


def test_a_bare_date_spans_its_whole_day():
    assert milliseconds(period_start("1970-01-02")) == DAY_MS
    assert milliseconds(period_end("1970-01-02")) == 2 * DAY_MS - 1


@pytest.mark.parametrize(
    "text", ["1970-01-02T01:00Z", "1970-01-02 01:00", "1970-01-02T03:00+02:00"]
)
def test_a_time_is_the_same_at_either_end_and_utc_unless_it_says(text):
    assert milliseconds(period_start(text)) == milliseconds(period_end(text)) == DAY_MS + 3_600_000


def test_what_is_no_time_is_quoted():
    with pytest.raises(ValueError, match="'yesterday' is not a time"):
        period_start("yesterday")
