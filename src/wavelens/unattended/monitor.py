"""The champion's error on labels that are new to it."""

from typing import Any

import numpy as np
import pandas as pd

from wavelens.evaluation.metrics import relative_error
from wavelens.pipeline.examples import label_and_split
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.state import now
from wavelens.wave_height.familiarity import UNFAMILIAR

DRIFT_RECORDINGS = 30
FEWEST_FOR_DRIFT = 10
MOSTLY = 2 / 3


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
