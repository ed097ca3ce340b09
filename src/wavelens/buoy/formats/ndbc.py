"""What is particular to NDBC's text tables: standard meteorological of any era, and `.spec`."""

from collections.abc import Set
from dataclasses import replace

import pandas as pd

from wavelens.buoy.record import Record
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.text.measures import to_record
from wavelens.buoy.text.table import Table

_SPLIT_WITHIN = pd.Timedelta(minutes=10)
_ROUNDED_APART_M = 0.15  # the halves are rounded to 0.1 m, not always the same way


def is_ndbc(keys: Set[str]) -> bool:
    return keys >= {"mm", "dd", "hh"} and bool(keys & {"wvht", "h0"})


def read_ndbc(table: Table, settings: BuoySettings) -> Record:
    record = to_record(table, replace(settings, timezone="UTC"))
    return replace(record, rows=_join_split_rows(record.rows))


def _join_split_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Real-time files can give a height twice: with its period, and next with its direction."""
    rows = rows.sort_values("time", kind="stable")
    following = rows.shift(-1)
    is_first_half = (
        (following["time"] - rows["time"] <= _SPLIT_WITHIN)
        & ((following["hs"] - rows["hs"]).abs() < _ROUNDED_APART_M)
        & (rows["tp"].notna() & following["tp"].isna())
        & (rows["direction"].isna() & following["direction"].notna())
    )
    for name in ("tz", "direction"):
        rows[name] = rows[name].fillna(following[name].where(is_first_half))
    return rows[~is_first_half.shift(1, fill_value=False)]
