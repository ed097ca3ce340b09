"""Rows for recordings that `watch` has not seen, and rows made again by a new champion."""

from pathlib import Path

import pandas as pd

from wavelens.common.files import list_files
from wavelens.common.progress import track
from wavelens.pipeline.sequences import sources_of
from wavelens.radar.record import RECORD_VERSION
from wavelens.series.export import export
from wavelens.series.inbox_files import InboxFiles
from wavelens.series.publisher import Publisher
from wavelens.series.store import EARLIEST_MS, LATEST_MS, Series
from wavelens.unattended.inbox import Delivery
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.state import State

CALIBRATED_LATER = 5000  # of the built-in model's latest rows, once there is a champion


def publish_delivery(delivery: Delivery, site: RadarSite) -> int:
    """Make rows of a delivery's recordings before they leave the inbox. Returns how many.

    Streams wait until their frames are together.
    """
    kept = sorted(set(delivery.files("radar")) & set(delivery.copied))
    inbox = site.project.inbox / "radar"
    rejected = [fault for fault in delivery.refusals if Path(fault.file).is_relative_to(inbox)]
    if not (kept or rejected):
        return 0
    with site.series() as series:
        publisher, files = site.publisher(series), InboxFiles(series)
        stamps = {file: delivery.stamps[file] for file in kept}
        archive = publisher.archive(site.cache)
        sources = [s for s in archive.group(kept)[0] if files.any_new(s.files, stamps)]
        times = publisher.publish(publisher.extract(archive, sources))
        publisher.publish_faults(rejected + archive.faults)
        export(series)
    return len(times)


def publish_waiting(site: RadarSite, state: State) -> int:
    """The recordings that `state` lists, and those that only the built-in model has seen."""
    if not (state.unpredicted or Series.exists(site.project)):
        return 0
    with site.series() as series:
        publisher, times = site.publisher(series), set()
        if state.unpredicted and len(recordings := site.recordings()):
            wanted = recordings.time.isin(pd.to_datetime(state.unpredicted, format="ISO8601"))
            times = _publish_indexed(recordings[wanted], publisher, site)
        if publisher.model.version is not None:
            query = """SELECT DISTINCT time_ms FROM rows JOIN records USING (time_ms)
                       WHERE model_version IS NULL AND version = ? ORDER BY 1 DESC LIMIT ?"""
            if series.note("calibrated_by") != publisher.model.version:
                uncalibrated = {t for (t,) in series.run(query, RECORD_VERSION, CALIBRATED_LATER)}
                publisher.estimate_again(
                    track(sorted(uncalibrated), "Calibrating", len(uncalibrated))
                )
                series.set_note("calibrated_by", publisher.model.version)
                times |= uncalibrated
        export(series)
    state.unpredicted = []
    return len(times)


def recompute(site: RadarSite, start_ms: int = EARLIEST_MS, end_ms: int = LATEST_MS) -> int:
    """A period with the present model: from the raw files, or else from the stored records."""
    with site.series() as series:
        publisher, done = site.publisher(series), set()
        if len(recordings := site.recordings()):
            within = recordings.time_ms.between(start_ms, end_ms)
            done = _publish_indexed(recordings[within], publisher, site)
        query = "SELECT DISTINCT time_ms FROM records WHERE time_ms BETWEEN ? AND ? AND version = ?"
        rest = sorted({t for (t,) in series.run(query, start_ms, end_ms, RECORD_VERSION)} - done)
        publisher.estimate_again(track(rest, "Estimating", len(rest)))
        export(series)
    return len(done) + len(rest)


def _publish_indexed(recordings: pd.DataFrame, publisher: Publisher, site: RadarSite) -> set[int]:
    """A file that has been delivered again, and still lies in the inbox, outranks its old self."""
    project = site.project
    waiting = {
        file.relative_to(project.inbox) for file in list_files([project.inbox], missing_ok=True)
    }
    sources = [
        source
        for source in sources_of(recordings, project.root)
        if source.span_ms
        or not (
            source.path.is_relative_to(project.raw)
            and source.path.relative_to(project.raw) in waiting
        )
    ]
    return publisher.publish(publisher.extract(publisher.archive(site.cache), sources))
