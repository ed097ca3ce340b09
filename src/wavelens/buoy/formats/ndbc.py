"""What is particular to NDBC's text tables: standard meteorological of any era, and `.spec`."""

import re
from collections.abc import Set
from dataclasses import replace

import pandas as pd

from wavelens.buoy.record import MEASURES, BuoyRecord
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.stations import choose_station
from wavelens.buoy.text.measures import to_record
from wavelens.buoy.text.table import Table

_SPLIT_WITHIN = pd.Timedelta(minutes=10)
_ROUNDED_APART_M = 0.15  # the halves are rounded to 0.1 m, not always the same way
_WAVES = ["tp", "tz", "direction"]

# A row's time is the end of its 20 minutes of waves. Hourly buoys sample from minute 20 to 40,
# and report that at minute 50 or, before 2005, at the next whole hour.
_MIDDLE_S, _HOURLY_MIDDLE_S = -600.0, {50: -1200.0, 0: -1800.0}
# As in 46097.txt, 42040h2005.txt, 4204012024.txt and fpsn7h2003.txt.
_STATION = r"(?<![a-z\d])([1-7]\d{4}|[a-z]{4}\d(?=h\d{4}))(?:[a-z1-9]\d{4})?(?![a-z\d])"


def is_ndbc(keys: Set[str]) -> bool:
    return keys >= {"mm", "dd", "hh"} and bool(keys & {"wvht", "h0"})


def read_ndbc(table: Table, name: str, settings: BuoySettings) -> BuoyRecord:
    """Read the table in UTC, with each sample's middle. The file's `name` tells its station."""
    named = pd.DataFrame({0: re.findall(_STATION, name.lower())[-1:]})
    record = to_record(table, replace(settings, timezone="UTC"))
    rows = _join_repeats(record.rows)
    minutes = rows["time"].dt.minute
    hourly = minutes.nunique() <= 2 and not minutes.isin([20, 30]).any()
    rows["middle_s"] = minutes.map(_HOURLY_MIDDLE_S if hourly else {}).fillna(_MIDDLE_S)
    return BuoyRecord(rows, record.station | choose_station(named, settings)[1], record.loss)


def _join_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Real-time files can give one record in two rows, whole or with its values dealt out."""
    rows = rows.sort_values("time", kind="stable")
    following = rows.shift(-1)
    own, next_own = rows[_WAVES], following[_WAVES]
    dealt_out = (own.isna() != next_own.isna()).any(axis="columns")
    repeated = (following["hs"] == rows["hs"]) & (rows["time"].dt.minute == 40)
    is_first = (
        (following["time"] - rows["time"] <= _SPLIT_WITHIN)
        & ((following["hs"] - rows["hs"]).abs() < _ROUNDED_APART_M)
        & ~((own - next_own).abs() > 0).any(axis="columns")
        & (dealt_out | repeated)
    )
    is_first &= ~is_first.shift(1, fill_value=False)
    for name in MEASURES:
        rows[name] = rows[name].fillna(following[name].where(is_first))
    return rows[~is_first.shift(1, fill_value=False)]
