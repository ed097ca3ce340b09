"""Take in buoy files, holding those whose labels the radar contradicts."""

from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.buoy.labels import read_labels
from wavelens.errors import Fault
from wavelens.files import list_files
from wavelens.qartod import FAIL
from wavelens.radar.quality import judge
from wavelens.unattended.inbox import MIXED, Delivery, same_content
from wavelens.unattended.radar_site import RadarSite
from wavelens.wave_height import screening
from wavelens.wave_height.dataset import label_and_split
from wavelens.wave_height.records import record_table
from wavelens.wave_height.validation import DELIVERIES, buoy_files

MOST_RECORDINGS = 300  # in a test of one batch, and in the fit of the radar's own signal
ACCEPT = "Deliver a corrected file, or run `wavelens accept` if this one is right"


def take_labels(delivery: Delivery, site: RadarSite) -> None:
    for file in sorted(delivery.files("buoy"), key=lambda file: (file.stat().st_mtime, file)):
        present = buoy_files(site.project.raw)
        last = [each for each in present if _delivered_name(each) == file.name][-1:]
        if last and same_content(file, last[0]):
            delivery.keep(file, last[0], "repeated files")
            continue
        before, _ = read_labels(present, site.params.buoy)
        after, faults = read_labels([*present, file], site.params.buoy)
        fault = next((fault for fault in faults if fault.file == str(file)), None)
        known = after.merge(
            before, how="left", on=["time", "hs"], suffixes=("", "_"), indicator=True
        )
        new = after[(known._merge == "left_only").to_numpy()]
        if fault and (new.empty or len(after) < len(before)):
            delivery.set_aside(file, "rejected", fault)
        elif (
            after.simulated.nunique() > before.simulated.nunique() > 0
            and not site.params.data.allow_mixed
        ):
            delivery.set_aside(file, "rejected", Fault(str(file), *MIXED))
        elif cause := _objection(new, before[before.quality != FAIL], site):
            delivery.set_aside(file, "held", Fault(str(file), cause, ACCEPT))
        else:
            store_labels(file, delivery, site)
            delivery.notes += [f"{file.name}: {fault.cause}."] if fault else []


def store_labels(file: Path, delivery: Delivery, site: RadarSite) -> None:
    """Under the time of its arrival, so that it outranks earlier files and replaces none."""
    folder = site.project.raw / "buoy" / DELIVERIES
    earlier = [f for f in list_files([folder], missing_ok=True) if _delivered_name(f) == file.name]
    place = folder / f"{delivery.name}-{len(delivery.copied):06}_{file.name}"
    delivery.keep(file, place, "buoy files")

    # A file that grows is delivered over and over. History keeps the one that no longer counts.
    if earlier and not earlier[-1].name.startswith(delivery.name):
        files = buoy_files(site.project.raw)
        others = [each for each in files if each != earlier[-1]]
        with_it, without = (read_labels(each, site.params.buoy)[0] for each in (files, others))
        if with_it.equals(without):
            earlier[-1].unlink()


def _delivered_name(stored: Path) -> str:
    return stored.name.partition("_")[2] if stored.parent.name == DELIVERIES else stored.name


def _objection(batch: pd.DataFrame, trusted: pd.DataFrame, site: RadarSite) -> str | None:
    recordings = site.recordings()
    if batch.empty or recordings.empty:
        return None
    if (
        (batch.quality == FAIL).mean() > 0.5
        and len(batch) >= screening.FEWEST_FOR_SHAPE
        and not site.params.buoy.exclude
    ):
        return f"most of its labels fail the buoy checks ({batch.reason.mode()[0]})"
    batch = batch[batch.quality != FAIL]
    margin = pd.Timedelta(minutes=site.params.match.tolerance_min)
    during = recordings.time.between(batch.time.min() - margin, batch.time.max() + margin)
    tested = _usable(
        recordings.loc[label_and_split(recordings[during], batch, site.params).index], site
    )
    if tested.empty:
        return None

    examples = label_and_split(recordings[~during], trusted, site.params)
    known = _usable(recordings.loc[examples.index], site)
    known = known if known.empty else known.merge(examples[["digest", "zone", "hs"]])
    traits, known_traits = (screening.signal_traits(t.to_dict("records")) for t in (tested, known))
    signal, calibrated = screening.own_signal(traits, known_traits, np.asarray(known.get("hs", [])))
    witnesses = tested[["time"]].assign(signal=signal)
    scaled = ["signal"] if calibrated else []
    records = tested.to_dict("records")
    if site.champion and all(map(site.champion.accepts, records)):
        witnesses["champion"] = np.log(site.champion.heights(records))
        scaled.append("champion")
    return screening.objection(batch, witnesses.groupby("time").mean(), scaled, site.params.match)


def _usable(recordings: pd.DataFrame, site: RadarSite) -> pd.DataFrame:
    """The records of the latest recordings that pass the quality checks."""
    latest = recordings[
        recordings.time.isin(recordings.time.drop_duplicates().nlargest(MOST_RECORDINGS))
    ]
    depth_m = site.params.site.depth_m
    return record_table(r for r in site.records(latest) if judge(r, depth_m).quality != FAIL)
