"""What the radar and the champion saw while a batch of labels was measured."""

import numpy as np
import pandas as pd

from wavelens.common.qartod import FAIL
from wavelens.pipeline import screening
from wavelens.pipeline.examples import label_and_split
from wavelens.pipeline.sequences import SEQUENCE
from wavelens.radar.quality import judge
from wavelens.radar.record import Record
from wavelens.unattended.radar_site import RadarSite
from wavelens.wave_height.records import header_row, record_table, recordings_of

MOST_RECORDINGS = 300  # in a test of one batch, and in the fit of the radar's own signal


def objection_to(
    batch: pd.DataFrame, trusted: pd.DataFrame, recordings: pd.DataFrame, site: RadarSite
) -> str | None:
    """Why the radar contradicts a new batch of labels; None if it does not."""
    if batch.empty or recordings.empty:
        return None
    margin = pd.Timedelta(minutes=site.params.match.tolerance_min)
    during = recordings.time.between(batch.time.min() - margin, batch.time.max() + margin)
    labelled = label_and_split(recordings[during], batch, site.params.labelling)
    tested = _usable(recordings.loc[labelled.index], site)
    if not tested:
        return None

    examples = label_and_split(recordings[~during], trusted, site.params.labelling)
    known, hs = _usable(recordings.loc[examples.index], site), examples.set_index(SEQUENCE).hs
    known_hs = np.array([hs[record.digest, record.zone] for record in known])
    traits, known_traits = map(screening.signal_traits, (tested, known))
    signal, calibrated = screening.signal_log_heights(traits, known_traits, known_hs)
    references = record_table(map(header_row, tested))[["time"]].assign(signal=signal)
    scaled = ["signal"] if calibrated else []
    if site.champion and not any(map(site.champion.refusal, tested)):
        references["champion"] = np.log(site.champion.estimate(list(recordings_of(tested))).hs)
        scaled.append("champion")
    return screening.objection(batch, references.groupby("time").mean(), scaled, site.params.match)


def _usable(recordings: pd.DataFrame, site: RadarSite) -> list[Record]:
    """The records of the latest recordings that pass the quality checks, by time and place."""
    times = recordings.time.drop_duplicates().nlargest(MOST_RECORDINGS)
    latest = recordings[recordings.time.isin(times)]
    usable = (record for record in site.records(latest) if judge(record).quality != FAIL)
    return sorted(usable, key=lambda record: (record.time_ms, record.place))
