"""What the reader of any format hands back, or raises."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wavelens.common.qartod import FAIL, PASS, SUSPECT

MEASURES = ("hs", "tp", "tz", "direction", "wind_speed", "wind_direction")
COLUMN_TYPES = {
    "time": "datetime64[ns, UTC]",
    **dict.fromkeys(MEASURES, "float64"),
    "quality": "int64",
    "reason": "str",
    "simulated": "bool",
    "modelled": "bool",
    "middle_s": "float64",  # from `time` to the middle of the sample
}

# Beyond these a value is a code for "missing", such as 99.0, 999 or -99.9.
_POSSIBLE = {
    "tp": (0.1, 50),
    "tz": (0.1, 50),
    "direction": (0, 360),
    "wind_speed": (0, 90),
    "wind_direction": (0, 360),
}


class ContentError(Exception):
    """What is wrong with a file's content and how to mend it, worded as for a `Fault`."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy


@dataclass(frozen=True)
class BuoyRecord:
    """One file's heights in its own order, with the label columns and `rejected` by the provider.

    `station` holds every name that the file gives its station; `loss` tells of rows left out.
    """

    rows: pd.DataFrame
    station: frozenset[str] = frozenset()
    loss: ContentError | None = None


def tidy_rows(found: pd.DataFrame, verdict: pd.Series | int = PASS) -> pd.DataFrame:
    """The rows that have a time and a height, with every column and the provider's verdict."""
    verdict = pd.Series(verdict, index=found.index)
    suspect = verdict == SUSPECT
    defaults = {
        **dict.fromkeys(MEASURES, np.nan),
        "quality": np.where(suspect, SUSPECT, PASS),
        "reason": pd.Series("", found.index).mask(suspect, "the provider doubts it"),
        "simulated": False,
        "modelled": False,
        "middle_s": 0.0,
    }
    rows = found.assign(**{name: value for name, value in defaults.items() if name not in found})
    rows = rows[list(COLUMN_TYPES)].astype(COLUMN_TYPES).assign(rejected=verdict == FAIL)
    for name, (least, most) in _POSSIBLE.items():
        rows[name] = rows[name].where(rows[name].between(least, most))
    rows = rows.round(dict.fromkeys(MEASURES, 6))  # sheds the dust of unit conversions
    rows["time"] = rows["time"].dt.round("s")
    return rows[rows["time"].notna() & (rows["hs"] > 0) & np.isfinite(rows["hs"])]


def excerpt(text: str, length: int = 60) -> str:
    """A file's own words, short and on one line, for a message."""
    return repr(text if len(text) <= length else f"{text[:length]}...")
