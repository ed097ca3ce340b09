"""What the radar and the champion saw while a batch of labels was measured."""

import numpy as np
import pandas as pd

from wavelens.pipeline.examples import label_and_split
from wavelens.pipeline.sequences import SEQUENCE
from wavelens.qartod import FAIL
from wavelens.radar.quality import judge
from wavelens.unattended import screening
from wavelens.unattended.radar_site import RadarSite
from wavelens.wave_height.records import record_table

MOST_RECORDINGS = 300  # in a test of one batch, and in the fit of the radar's own signal


def objection_to(
    batch: pd.DataFrame, trusted: pd.DataFrame, recordings: pd.DataFrame, site: RadarSite
) -> str | None:
    if batch.empty or recordings.empty:
        return None
    margin = pd.Timedelta(minutes=site.params.match.tolerance_min)
    during = recordings.time.between(batch.time.min() - margin, batch.time.max() + margin)
    labelled = label_and_split(recordings[during], batch, site.params)
    tested = _usable(recordings.loc[labelled.index], site)
    if tested.empty:
        return None

    examples = label_and_split(recordings[~during], trusted, site.params)
    known = _usable(recordings.loc[examples.index], site)
    known = known if known.empty else known.merge(examples[[*SEQUENCE, "hs"]])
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
    times = recordings.time.drop_duplicates().nlargest(MOST_RECORDINGS)
    latest = recordings[recordings.time.isin(times)]
    return record_table(r for r in site.records(latest) if judge(r).quality != FAIL)
