"""Wave heights of radar files, each with its quality and the reason for it."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.cache import Cache
from wavelens.errors import Fault
from wavelens.files import list_files
from wavelens.qartod import FAIL, PASS, SUSPECT
from wavelens.radar.archive import Archive
from wavelens.radar.extraction import Record
from wavelens.radar.quality import judge, unfit_for_height
from wavelens.radar.sequence import Grid
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.records import record_table, without_repeats

RECORDS_AT_ONCE = 1024
ZONE_COLUMNS = ["time", "zone", "hs", "quality", "reason", "simulated"]
RECORDING_COLUMNS = ["time", "hs", "quality", "reason", "zones", "simulated"]


def predict(
    paths: Sequence[Path], model: HeightModel, cache: Cache, per_zone: bool = False
) -> tuple[pd.DataFrame, list[Fault]]:
    """A row per recording, or per zone of each. A failed one has no height."""
    archive = Archive(model.station, cache)
    sources, faults = archive.sources(list_files(paths)), archive.faults
    records = (record for _, record in archive.extract(sources, model.extract))
    zones = estimate_zones(records, model, faults)
    return (zones if per_zone else combine_zones(zones)), list(dict.fromkeys(faults))


def estimate_zones(
    records: Iterable[Record], model: HeightModel, faults: list[Fault]
) -> pd.DataFrame:
    accepted = (record for record in records if _accepted(record, model, faults))
    rows = []
    while batch := list(islice(accepted, RECORDS_AT_ONCE)):
        rows += _estimate(batch, model)
    if not rows:
        return pd.DataFrame(columns=ZONE_COLUMNS)
    zones, repeats = without_repeats(record_table(rows))
    faults += repeats
    return zones.sort_values(["time", "zone"], ignore_index=True)[ZONE_COLUMNS]


def combine_zones(zones: pd.DataFrame) -> pd.DataFrame:
    """The mean of the zones that have a height, as good as the worst of them."""
    if zones.empty:
        return pd.DataFrame(columns=RECORDING_COLUMNS)
    named = ("zone " + zones.zone.astype(str) + ": " + zones.reason).where(zones.reason != "", "")
    zones = zones.assign(named=named, used_quality=zones.quality.where(zones.hs.notna()))
    recordings = zones.groupby("time").agg(
        hs=("hs", "mean"),
        quality=("used_quality", "max"),
        reason=("named", lambda reasons: "; ".join(filter(None, reasons))),
        shared_reason=("reason", "first"),
        distinct_reasons=("reason", "nunique"),
        zones=("hs", "count"),
        given=("hs", "size"),
        simulated=("simulated", "any"),
    )
    recordings.loc[recordings.distinct_reasons == 1, "reason"] = recordings.shared_reason
    # What ruined most zones has probably touched the rest.
    recordings.loc[recordings.zones < recordings.given / 2, "quality"] = SUSPECT
    recordings.loc[recordings.zones == 0, "quality"] = FAIL
    return recordings.astype({"quality": int}).round({"hs": 3}).reset_index()[RECORDING_COLUMNS]


def _accepted(record: Record, model: HeightModel, faults: list[Fault]) -> bool:
    if record["time_ms"] is None:
        cause, remedy = "it has no date", "Put its start in its name, as in 20240131T060000"
    elif unfit_for_height(record) or model.accepts(record):
        return True
    else:
        cause = f"its grid is {Grid.of(record)}, but the model was trained for {model.grids[0]}"
        remedy = "Record on the model's grid, or train a model on this one"
    faults.append(Fault(record["file"], cause, remedy))
    return False


def _estimate(records: list[Record], model: HeightModel) -> list[Record]:
    verdicts = [judge(record, model.station.site.depth_m) for record in records]
    usable = [r for r, verdict in zip(records, verdicts, strict=True) if verdict.quality != FAIL]
    heights = iter(model.heights(usable) if usable else ())
    rows = []
    for record, verdict in zip(records, verdicts, strict=True):
        hs, quality, reasons = np.nan, verdict.quality, [verdict.reason]
        if quality != FAIL:
            hs = next(heights)
            reasons += model.doubts(record, hs)
            quality = SUSPECT if any(reasons) else PASS
        place = {name: record[name] for name in ("file", "time_ms", "zone", "east_m", "north_m")}
        rows.append(
            place
            | {
                "hs": round(hs, 3),
                "quality": quality,
                "reason": "; ".join(filter(None, reasons)),
                "simulated": record["simulated"] or model.card["simulated"],
            }
        )
    return rows
