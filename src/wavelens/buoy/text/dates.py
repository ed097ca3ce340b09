"""Calendar dates in any usual spelling, with day and month never guessed."""

from collections.abc import Sequence

import pandas as pd

from wavelens.buoy.record import ContentError, excerpt
from wavelens.buoy.settings import DateOrder

FIRST_YEAR, LAST_YEAR = 1900, 2100

_PLAIN = ("%Y %m %d", "%Y%m%d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y")
_ORDERS = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
    "year-first": ("%y %m %d",),
}
_OPTION = "--date-order or buoy.date_order in params.yaml"


def parse_dates(cells: pd.Series, order: DateOrder | None) -> pd.Series:
    """Midnight of each date; NaT where a cell is no date."""
    codes, spelt = cells.factorize()
    spelt = pd.Series(spelt, dtype="str")
    words = (
        spelt.str.lower()
        .str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", "", regex=True)
        .str.replace(r"([0-9])(?:st|nd|rd|th)\b", r"\1", regex=True)
        .str.replace(r"([a-z]{3})[a-z]*", r" \1 ", regex=True)
        .str.replace(r"[-/.,\s年月日]+", " ", regex=True)
        .str.strip()
    )
    dates = _first_fit(words, _PLAIN)
    dates = dates.fillna(_in_one_order(words[dates.isna()], spelt, order))
    return dates.take(codes).set_axis(cells.index)


def plausible(times: pd.Series) -> pd.Series:
    """NaT in place of times that no buoy can have recorded."""
    return times.where(times.dt.year.between(FIRST_YEAR, LAST_YEAR)).dt.as_unit("us")


def _first_fit(words: pd.Series, formats: Sequence[str]) -> pd.Series:
    dates = pd.Series(pd.NaT, index=words.index, dtype="datetime64[us]")
    for format_ in formats:
        left = words[dates.isna() & words.str.contains("[0-9]")]
        dates = dates.fillna(plausible(pd.to_datetime(left, format=format_, errors="coerce")))
    return dates


def _in_one_order(words: pd.Series, spelt: pd.Series, order: DateOrder | None) -> pd.Series:
    readings = pd.DataFrame({name: _first_fit(words, forms) for name, forms in _ORDERS.items()})
    readings = readings.dropna(how="all")
    fitting = readings.dropna(axis="columns")

    def example(rows: pd.Series) -> str:
        return excerpt(spelt[rows.idxmax()])

    if fitting.columns.empty:
        raise ContentError(
            f"its dates mix orders, as in {example(readings['month-first'].isna())} "
            f"and {example(readings['day-first'].isna())}",
            "Write them all like 2024-01-31",
        )
    if order is not None:
        if order not in fitting:
            raise ContentError(
                f"the date {example(readings[order].isna())} is not {order}", f"Correct {_OPTION}"
            )
        return fitting[order]
    differs = fitting.ne(fitting.iloc[:, 0], axis="index").any(axis="columns")
    if differs.any():
        raise ContentError(
            f"dates such as {example(differs)} could be {' or '.join(fitting.columns)}",
            f"Give day-first or month-first with {_OPTION}, or write them like 2024-01-31",
        )
    return fitting.iloc[:, 0]
