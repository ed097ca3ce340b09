"""Take in radar files."""

from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.buoy.matching import match_labels
from wavelens.common.files import list_files
from wavelens.errors import Fault
from wavelens.radar.archive import Archive
from wavelens.radar.reader import format_of
from wavelens.schemas import check_recordings
from wavelens.unattended.inbox import MIXED, Delivery, same_content
from wavelens.unattended.radar_site import RadarSite
from wavelens.wave_height.records import header_row, record_table


def take_radar(delivery: Delivery, site: RadarSite) -> list[Path]:
    """Set bad files aside, and copy the rest to their places, which it returns."""
    project, files = site.project, delivery.files("radar")
    if not files:
        return []
    starts, faults = _inspect(files, site)
    for file in files:
        if fault := faults.get(file) or faults.get(file.parent):
            delivery.set_aside(file, "rejected", fault)
            starts.pop(file, None)

    places = []
    for file, versioned in zip(starts, _may_be_labelled(starts, site), strict=True):
        folder = project.raw / "radar" if versioned else project.aside("unlabelled")
        relative = file.relative_to(project.inbox / "radar")
        place = folder / relative
        if place.exists() and not same_content(file, place):
            # The same start under the same name is a correction; history keeps what it replaces.
            whole = versioned and format_of(file) == "netcdf"
            corrected = whole and _inspect([place], site)[0].get(place) == starts[file]
            place = place if corrected else folder / delivery.name / relative
        delivery.keep(file, place, "radar files")
        places.append(place)
    return places


def reclaim_labelled(delivery: Delivery, site: RadarSite) -> None:
    """Version the recordings that were put by for want of a label, and now have one."""
    folder = site.project.aside("unlabelled")
    starts, _ = _inspect(list_files([folder], missing_ok=True), site, thoroughly=False)
    for file, wanted in zip(starts, _may_be_labelled(starts, site), strict=True):
        place = site.project.raw / "radar" / file.relative_to(folder)
        if place.exists() and not same_content(file, place):
            place = site.project.raw / "radar" / delivery.name / file.relative_to(folder)
        if wanted:
            delivery.keep(file, place, "radar files labelled late")


def _inspect(
    files: list[Path], site: RadarSite, thoroughly: bool = True
) -> tuple[dict[Path, int], dict[Path, Fault]]:
    """When each good file starts, in milliseconds, and the faults of the rest by file or folder."""
    archive = Archive(site.params.station, site.cache)
    whole, streamed = archive.group(files)
    starts = {frame.file: frame.time_ms for frame in reversed(archive.frames(streamed))}
    read = archive.extract(whole, site.params.extract) if thoroughly else archive.describe(whole)
    rows = []
    for source, record in read:
        starts |= dict.fromkeys(source.files, record.time_ms or 0)
        rows.append(header_row(record))
    faults = archive.faults
    if rows:
        table, implausible = check_recordings(record_table(rows))
        faults += implausible
        if thoroughly and not site.params.data.allow_mixed:
            faults += _of_another_origin(table, site)
    return starts, {Path(fault.file): fault for fault in faults}


def _of_another_origin(arrived: pd.DataFrame, site: RadarSite) -> list[Fault]:
    present = site.recordings()
    if present.empty:
        return []
    strangers = arrived[arrived.simulated != present.simulated.iloc[0]]
    return [Fault(file, *MIXED) for file in strangers.file]


def _may_be_labelled(starts: dict[Path, int], site: RadarSite) -> list[bool]:
    """A recording has a label, or is near enough to the newest one that the buoy may yet report."""
    labels = site.labels() if starts else pd.DataFrame()
    if labels.empty:
        return [True] * len(starts)
    times, label_times = np.array(list(starts.values()), "M8[ms]"), labels.time.to_numpy("M8[ms]")
    hs = match_labels(times, label_times, labels.hs.to_numpy(), site.params.match)
    days_apart = np.abs(times - label_times[-1]) / np.timedelta64(1, "D")
    return list(np.isfinite(hs) | (days_apart <= site.params.retrain.label_wait_days))
