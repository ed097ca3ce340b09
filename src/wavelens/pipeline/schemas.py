"""What the recording index and the labels must satisfy."""

import pandas as pd
import pandera.pandas as pa

from wavelens.errors import Fault

EARLIEST, LATEST = pd.Timestamp("1970-01-02", tz="UTC"), pd.Timestamp("2100-01-01", tz="UTC")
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
                EARLIEST,
                LATEST,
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
