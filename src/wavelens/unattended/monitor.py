"""The champion at work: its series of predictions, and its error on labels that are new to it."""

from typing import Any

import numpy as np
import pandas as pd

from wavelens.evaluation.metrics import relative_error
from wavelens.files import write_csv
from wavelens.pipeline.examples import label_and_split
from wavelens.schemas import PREDICTIONS, checked
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.state import State, now
from wavelens.wave_height.watched import UNFAMILIAR

DRIFT_RECORDINGS = 30
FEWEST_FOR_DRIFT = 10
MOSTLY = 2 / 3


def publish(site: RadarSite, state: State) -> int:
    """Append the recordings that await a prediction to the series. Returns how many rows."""
    if not (state.unpredicted and site.champion):
        return 0
    recordings = site.recordings()
    wanted = recordings.time.isin(pd.to_datetime(state.unpredicted, format="ISO8601"))
    rows = site.predictions(recordings[wanted]).assign(model_version=site.champion_version)
    series = site.project.series
    if series.exists() and len(rows):
        # A run that was killed may have written them already.
        written = pd.read_csv(series, usecols=["time", "zones"])
        written["time"] = pd.to_datetime(written.time, format="ISO8601")
        keys = [pd.MultiIndex.from_frame(table[["time", "zones"]]) for table in (rows, written)]
        rows = rows[~keys[0].isin(keys[1])]
    if len(rows):
        write_csv(checked(PREDICTIONS, rows), series, append=True)
    state.unpredicted = []
    return len(rows)


def measure_drift(
    site: RadarSite, recordings: pd.DataFrame, labels: pd.DataFrame
) -> dict[str, Any] | None:
    """The champion's error on the latest labelled recordings, all later than any that it knows.

    The error is relative to the height, or every storm would look like drift. Images that are
    mostly unlike those of training are drift too, even while the error hides it.
    """
    if not (site.champion and site.champion_version):
        return None
    later = recordings[recordings.time > pd.Timestamp(site.champion.card.data_until)]
    examples = label_and_split(later, labels, site.params.labelling)
    buoy = examples.groupby("time").hs.first().tail(DRIFT_RECORDINGS)
    if len(buoy) < FEWEST_FOR_DRIFT:
        return None
    rows = site.predictions(later[later.time.isin(buoy.index)]).dropna(subset="hs")
    predicted = rows.set_index("time").hs
    if len(predicted) < FEWEST_FOR_DRIFT:
        return None
    estimated, measured = predicted.to_numpy(float), buoy[predicted.index].to_numpy()
    error = relative_error(estimated, measured)
    unfamiliar = float(rows.reason.str.contains(UNFAMILIAR).mean())
    usual = site.registry.metrics(site.champion_version)["zones_averaged_relative_error"]
    return {
        "version": site.champion_version,
        "time": now(),
        "recordings": len(predicted),
        "error": round(error, 4),
        "usual_error": round(usual, 4),
        "bias_m": round(float(np.mean(estimated - measured)), 3),
        "unfamiliar_share": round(unfamiliar, 2),
        "drifting": error > site.params.retrain.drift_ratio * usual or unfamiliar > MOSTLY,
    }
