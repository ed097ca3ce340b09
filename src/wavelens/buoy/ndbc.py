"""What is particular to NDBC's text tables: standard meteorological of any era, and `.spec`."""

from collections.abc import Set
from datetime import UTC

import pandas as pd

from wavelens.buoy.table import Conventions

CONVENTIONS = Conventions(zone=UTC)

_SPLIT_WITHIN = pd.Timedelta(minutes=10)


def is_ndbc(keys: Set[str]) -> bool:
    return keys >= {"mm", "dd", "hh"} and bool(keys & {"wvht", "h0"})


def join_split_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Real-time files can give a height twice: with its period, and next with its direction."""
    rows = rows.sort_values("time", kind="stable")
    following = rows.shift(-1)
    is_first_half = (
        (following["time"] - rows["time"] <= _SPLIT_WITHIN)
        & (following["hs"] == rows["hs"])
        & (rows["tp"].notna() & following["tp"].isna())
        & (rows["direction"].isna() & following["direction"].notna())
    )
    for name in ("tz", "direction"):
        rows[name] = rows[name].fillna(following[name].where(is_first_half))
    return rows[~is_first_half.shift(1, fill_value=False)]
