"""Take in a radar station's recordings and labels, and see whether they call for retraining."""

import numpy as np
import pandas as pd

from wavelens.pipeline.examples import label_and_split
from wavelens.settings import Params
from wavelens.unattended import monitor
from wavelens.unattended.buoy_intake import store_labels, take_labels
from wavelens.unattended.inbox import Delivery
from wavelens.unattended.publishing import publish_delivery
from wavelens.unattended.radar_intake import reclaim_labelled, take_radar
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.state import State
from wavelens.unattended.status import describe_drift


def take_in(delivery: Delivery, params: Params, state: State) -> None:
    """Take in a delivery's recordings and labels, and publish the recordings' rows."""
    site = RadarSite(delivery.project, params)
    names = {str(file.relative_to(site.project.root)) for file in take_radar(delivery, site)}
    if rows := publish_delivery(delivery, site):
        series = site.project.series.relative_to(site.project.root)
        delivery.findings.append(f"Predicted {rows} recordings into {series}.")
    take_labels(delivery, site)
    for file in delivery.accepted:
        store_labels(file, delivery, site)
    if delivery.counts["buoy files"]:
        reclaim_labelled(delivery, site)

    if len(recordings := site.recordings()):
        streamed = recordings[recordings.format == "wamos"]
        arrived = streamed.time[np.array([not names.isdisjoint(f) for f in streamed.files], bool)]
        state.unpredicted = sorted({*state.unpredicted, *arrived.map(pd.Timestamp.isoformat)})
        delivery.findings += _review_new_labels(site, recordings, state)


def _review_new_labels(site: RadarSite, recordings: pd.DataFrame, state: State) -> list[str]:
    labels = site.labels()
    count, needed = _newly_labelled(site, recordings, labels), site.params.retrain.new_recordings
    lines = [f"Newly labelled since the last training: {count} recordings, of {needed} needed."]
    if count >= needed:
        state.require_run("enough recordings are newly labelled")
    if count and not site.champion:
        state.require_run("there is no wave-height model yet")
    if drift := monitor.measure_drift(site, recordings, labels):
        state.drift = drift
        lines.append(describe_drift(drift))
        if drift["drifting"] and count >= monitor.FEWEST_FOR_DRIFT:
            state.require_run("the champion has drifted")
    return lines


def _newly_labelled(site: RadarSite, recordings: pd.DataFrame, labels: pd.DataFrame) -> int:
    """Recordings whose label is new or changed since the pipeline last ran."""

    def pairs(recordings: pd.DataFrame, labels: pd.DataFrame) -> set[tuple[pd.Timestamp, float]]:
        examples = label_and_split(recordings, labels, site.params.labelling)
        return set(zip(examples.time, examples.hs.round(2), strict=True))

    last = site.project.table("recordings"), site.project.table("labels")
    before = pairs(*map(pd.read_parquet, last)) if all(path.exists() for path in last) else set()
    return len(pairs(recordings, labels) - before)
