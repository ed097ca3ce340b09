"""Take in buoy files, holding those whose labels the radar contradicts."""

from pathlib import Path

import pandas as pd

from wavelens.buoy.labels import at_middles, read_labels
from wavelens.common.files import list_files
from wavelens.common.qartod import FAIL
from wavelens.errors import Fault
from wavelens.pipeline.raw_data import ACCEPTED, DELIVERIES, buoy_files
from wavelens.unattended.inbox import MIXED, Delivery, same_content
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.reference_estimates import objection_to

ACCEPT = "Deliver a corrected file, or run `wavelens accept` if this one is right"


def take_labels(delivery: Delivery, site: RadarSite) -> None:
    """Keep, hold or reject each buoy file of a delivery, oldest first."""
    files = sorted(delivery.files("buoy"), key=lambda file: (file.stat().st_mtime, file))
    if not files:
        return
    trusted, recordings = site.labels(), site.recordings()
    for file in files:
        present = buoy_files(site.project.raw)
        namesake = [each for each in present if _delivered_name(each) == file.name][-1:]
        if namesake and same_content(file, namesake[0]):
            delivery.keep(file, namesake[0], "repeated files")
            continue
        labels, fault = _read_after(present[-1:], file, site)
        given = pd.MultiIndex.from_frame(labels[["time", "hs"]])
        known = given.isin(pd.MultiIndex.from_frame(trusted[["time", "hs"]]))
        new = labels[~known & (labels.quality != FAIL)]
        mixes = len(trusted) and not new.simulated.isin(trusted.simulated).all()

        if fault and labels.empty:
            delivery.set_aside(file, "rejected", fault)
        elif mixes and not site.params.data.allow_mixed:
            delivery.set_aside(file, "rejected", Fault(str(file), *MIXED))
        elif cause := objection_to(new, trusted, recordings, site):
            delivery.set_aside(file, "held", Fault(str(file), cause, ACCEPT))
        else:
            store_labels(file, delivery, site)
            delivery.notes += [f"{file.name}: {fault.cause}."] if fault else []
            both = pd.concat([trusted, new])
            trusted = both.drop_duplicates("time", keep="last").sort_values("time")


def store_labels(file: Path, delivery: Delivery, site: RadarSite) -> None:
    """Keep a buoy file under the time of its arrival, so that it outranks and replaces none."""
    folder = site.project.raw / "buoy" / DELIVERIES
    stored = list_files([folder], missing_ok=True)
    mark = ACCEPTED if file in delivery.accepted else ""
    place = folder / f"{delivery.name}-{len(delivery.copied):06}{mark}_{file.name}"
    delivery.keep(file, place, "buoy files")

    # A file that grows is delivered over and over. History keeps the one that no longer counts.
    earlier = [each for each in stored if _delivered_name(each) == file.name][-2:]
    if earlier and not earlier[-1].name.startswith(delivery.name):
        since = [*stored[stored.index(earlier[0]) :], place]
        others = [each for each in since if each != earlier[-1]]
        with_it, without = (read_labels(each, site.params.buoy)[0] for each in (since, others))
        if with_it.equals(without):
            earlier[-1].unlink()


def _read_after(last: list[Path], file: Path, site: RadarSite) -> tuple[pd.DataFrame, Fault | None]:
    """A file's labels; none if it is from another station than the last file taken in."""
    labels, faults = read_labels([file], site.params.buoy)
    for fault in read_labels([*last, file], site.params.buoy)[1]:
        if fault.file == str(file) and fault not in faults:
            return labels[:0], fault
    return at_middles(labels), next(iter(faults), None)


def _delivered_name(stored: Path) -> str:
    return stored.name.partition("_")[2] if stored.parent.name == DELIVERIES else stored.name
