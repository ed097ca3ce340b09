"""What each table must satisfy where it passes from one step to the next."""

import numpy as np
import pandas as pd
import pandera.pandas as pa

from wavelens.common.qartod import FAIL, NAMES
from wavelens.errors import Fault
from wavelens.radar.quality import plausible_times

TIME = pd.DatetimeTZDtype("ns", "UTC")


def _within(low: object, high: object, remedy: str) -> pa.Check:
    """The check's name is the remedy: it is what pandera hands back with each failure."""
    return pa.Check(lambda values: values.between(low, high), ignore_na=False, name=remedy)


_CELL = pa.Column(float, _within(0.05, 100, "Give the cell size in metres"))

RECORDINGS = pa.DataFrameSchema(
    {
        "file": pa.Column(str),
        "digest": pa.Column(str),
        "time": pa.Column(
            checks=_within(
                *plausible_times(),
                "Give its true start in UTC; for a cube or a folder of frames, in its name, "
                "as in 20240131T060000",
            ),
            nullable=True,
        ),
        "zone": pa.Column(int, _within(0, 999, "Number the zones from 1")),
        "rotation_time_s": pa.Column(float, _within(0.02, 15, "Check the unit of its times")),
        "dx_m": _CELL,
        "dy_m": _CELL,
        "simulated": pa.Column(bool),
    }
)

LABELS = pa.DataFrameSchema(
    {
        "time": pa.Column(TIME, unique=True),
        "hs": pa.Column(float, [pa.Check.gt(0), pa.Check.le(30)]),
        "simulated": pa.Column(bool),
    },
    checks=pa.Check(lambda labels: labels.time.is_monotonic_increasing),
)

_FINITE = pa.Check(np.isfinite, name="finite")
_HEIGHT = pa.Check.in_range(0, 30, include_min=False)
_QUALITY = pa.Column(checks=pa.Check.isin(list(NAMES)))
_SPLIT = pa.Column(str, pa.Check.isin(["train", "validation", "test", "guard"]))

SEQUENCES = pa.DataFrameSchema(
    {"time": pa.Column(), "digest": pa.Column(), "quality": _QUALITY}, name="sequences"
)

POINTS = pa.DataFrameSchema(
    {
        "kx": pa.Column(checks=_FINITE),
        "ky": pa.Column(checks=_FINITE),
        "omega": pa.Column(checks=[_FINITE, pa.Check.gt(0)]),
        "power": pa.Column(checks=[_FINITE, pa.Check.ge(0)]),
    },
    name="points",
)

EXAMPLES = pa.DataFrameSchema(
    {
        "time": pa.Column(),
        "digest": pa.Column(str),
        "hs": pa.Column(float, _HEIGHT),
        "split": _SPLIT,
        "simulated": pa.Column(bool),
    },
    pa.Check(
        lambda rows: rows[rows.split != "test"].groupby("time").split.nunique().eq(1).all(),
        name="the zones that are learnt together are on one side",
    ),
    unique=["digest", "zone"],
    name="examples",
)

SCENES = pa.DataFrameSchema(
    {
        "scene": pa.Column(str, unique=True),
        "digest": pa.Column(str),
        "acquisition": pa.Column(str),
        "wave_share": pa.Column(float, pa.Check.in_range(0, 1)),
        "split": _SPLIT,
        "simulated": pa.Column(bool),
    },
    name="scenes",
)

PREDICTIONS = pa.DataFrameSchema(
    {
        "time": pa.Column(unique=True),
        "hs": pa.Column(checks=_HEIGHT, nullable=True),
        "tp": pa.Column(checks=pa.Check.in_range(1, 40), nullable=True),
        "direction": pa.Column(checks=pa.Check.in_range(0, 360), nullable=True),
        "quality": _QUALITY,
    },
    [
        pa.Check(
            lambda rows: ~(rows.hs_low > rows.hs) & ~(rows.hs > rows.hs_high), name="interval"
        ),
        pa.Check(lambda rows: rows.hs.isna() | (rows.quality != FAIL), name="no failed height"),
    ],
    name="predictions",
)


def check_recordings(index: pd.DataFrame) -> tuple[pd.DataFrame, list[Fault]]:
    """The rows that satisfy the schema, and the faults of those that do not."""
    try:
        return RECORDINGS.validate(index, lazy=True), []
    except pa.errors.SchemaErrors as errors:
        failures = errors.failure_cases.drop_duplicates("index")
    faults = [
        Fault(index.file[row], f"its {column} is {_shown(index[column][row])}", remedy)
        for row, column, remedy in failures[["index", "column", "check"]].itertuples(index=False)
    ]
    return index.drop(failures["index"]), faults


def _shown(value: object) -> str:
    return "unknown" if pd.isna(value) else f"implausible ({value})"
