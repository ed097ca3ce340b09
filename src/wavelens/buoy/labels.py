"""Buoy files to one checked table of labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wavelens.buoy.quality import FAIL_ABOVE_M, check_labels
from wavelens.buoy.reader import read_record
from wavelens.buoy.record import COLUMN_TYPES, BuoyRecord, ContentError, excerpt
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.stations import station_conflict
from wavelens.errors import Fault

_NO_ROWS = pd.DataFrame(columns=[*COLUMN_TYPES, "rejected"]).astype(
    {**COLUMN_TYPES, "rejected": "bool"}
)


def read_labels(
    paths: Sequence[Path], settings: BuoySettings, with_files: bool = False
) -> tuple[pd.DataFrame, list[Fault]]:
    """The labels in these files, one per time and in order, and at most one fault for each file.

    Where files give the same time, the one later in `paths` wins. A file with a fault still
    gives the rows that could be read.
    """
    records = [_read_or_explain(path, settings) for path in paths]
    if settings.station is None and (conflict := station_conflict(r.station for r in records)):
        records = [BuoyRecord(_NO_ROWS, loss=conflict) if r.station else r for r in records]
    faults = [
        Fault(str(path), trouble.cause, trouble.remedy)
        for path, record in zip(paths, records, strict=True)
        if (trouble := record.loss or _why_no_labels(record.rows))
    ]
    if with_files:
        named = zip(records, paths, strict=True)
        records = [replace(r, rows=r.rows.assign(file=str(path))) for r, path in named]
    return check_labels(_merge(records), settings.exclude), faults


def at_middles(labels: pd.DataFrame) -> pd.DataFrame:
    """The labels with each time moved to the middle of its sample, for matching recordings."""
    times = labels["time"] + pd.to_timedelta(labels["middle_s"].round(), unit="s")
    moved = labels.assign(time=times, middle_s=0.0).drop_duplicates("time", keep="last")
    return moved.sort_values("time", ignore_index=True)


def _read_or_explain(path: Path, settings: BuoySettings) -> BuoyRecord:
    try:
        record = read_record(path, settings)
        _require_sea_like(record.rows["hs"])
        return record
    except ContentError as error:
        trouble = error
    except OSError as error:
        trouble = ContentError(f"it cannot be opened ({error.strerror})", "Check the path")
    except Exception as error:  # Libraries raise all sorts on odd bytes; the other files go on.
        trouble = ContentError(
            f"it cannot be read ({type(error).__name__}: {excerpt(str(error), 100)})",
            "Fetch it again, or export it as CSV with columns time and hs",
        )
    return BuoyRecord(_NO_ROWS, loss=trouble)


def _require_sea_like(hs: pd.Series) -> None:
    if len(hs) and hs.median() > FAIL_ABOVE_M:
        raise ContentError(
            f"its typical height would be {hs.median():g} m, so the unit must be another",
            "Name the unit in the header, like hs (cm), or set buoy.height_unit in params.yaml",
        )


def _why_no_labels(rows: pd.DataFrame) -> ContentError | None:
    if rows.empty:
        return ContentError("every wave height in it is missing", "Use a period with wave data")
    if rows["rejected"].all():
        return ContentError(
            f"all {len(rows)} of its heights are flagged bad by the provider",
            "Use another period or deployment",
        )
    return None


def _merge(records: Sequence[BuoyRecord]) -> pd.DataFrame:
    # Within a file a good row beats a rejected one; across files a later rejection withdraws it.
    files = [r.rows.sort_values("rejected", ascending=False, kind="stable") for r in records]
    rows = pd.concat([_NO_ROWS, *files]).drop_duplicates("time", keep="last")
    rows = rows[~rows["rejected"]].drop(columns="rejected")
    return rows.sort_values("time", ignore_index=True)
