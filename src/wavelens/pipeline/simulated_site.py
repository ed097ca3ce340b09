"""A simulated site: radar files, buoy labels, and the truth behind both."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import sleep

import numpy as np
import pandas as pd

from wavelens.buoy.labels import at_middles, read_labels
from wavelens.buoy.simulator import measure, report_times
from wavelens.common.files import list_files, write_csv
from wavelens.common.parallel import parallel_map
from wavelens.common.qartod import FAIL
from wavelens.errors import WavelensError
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.faults import REPAIRABLE, RUINOUS
from wavelens.radar.simulator.recording import Recording
from wavelens.settings import Params

FIRST_DAY = pd.Timestamp("2021-07-01", tz="UTC")
LIVE_INTERVAL = pd.Timedelta(seconds=10)


@dataclass(frozen=True, kw_only=True)
class Campaign:
    recordings: int
    every_hours: float = 4.0
    start: pd.Timestamp | None = None  # by default, after what was simulated before
    sea_states: Path | None = None  # a buoy record to replay
    rotation_time_s: float = 2.5
    gain_db: float = 0.0
    fault_share: float = 0.0
    polar: bool = False
    seed: int = 0


def simulate_site(campaign: Campaign, params: Params, data: Path, truths: Path) -> pd.DataFrame:
    """Write `data`/radar and `data`/buoy, and add to the folder of `truths`. Returns the truth."""
    earlier = [
        pd.read_csv(file, parse_dates=["time"]).time
        for file in list_files([truths], missing_ok=True)
    ]
    interval = pd.Timedelta(hours=campaign.every_hours).round("s")
    start = campaign.start or max((times.max() + interval for times in earlier), default=FIRST_DAY)
    rng = np.random.default_rng([campaign.seed, abs(start.value)])

    if campaign.sea_states:
        truth = _replay(campaign.sea_states, campaign, params, rng)
    else:
        times = pd.date_range(start, periods=campaign.recordings, freq=interval)
        reports = report_times(times[0], times[-1], rng)
        weather = sea_states(times.union(reports), rng)
        truth, labels = weather.loc[times], measure(weather.loc[reports], rng)
    first, last = truth.index[[0, -1]]
    if any(first <= times.max() and times.min() <= last for times in earlier):
        raise WavelensError(
            f"Part of {first:%Y-%m-%d} to {last:%Y-%m-%d} was simulated before, with another sea. "
            "Choose a later --start, or another project."
        )

    faulty = rng.random(len(truth)) < campaign.fault_share
    truth["gain_db"] += campaign.gain_db
    truth["fault"] = np.where(faulty, rng.choice(RUINOUS + REPAIRABLE, len(truth)), "")
    _record(truth, campaign, params, data / "radar")
    name = f"simulated_{first:%Y%m%dT%H%M}.csv"
    if campaign.sea_states:
        (data / "buoy").mkdir(exist_ok=True)
        if not (copy := data / "buoy" / campaign.sea_states.name).exists():
            shutil.copyfile(campaign.sea_states, copy)
    else:
        write_csv(labels, data / "buoy" / name)
    write_csv(truth.round(3).rename_axis("time").reset_index(), truths / name)
    return truth


def feed_station(
    campaign: Campaign, params: Params, inbox: Path
) -> Iterator[tuple[pd.Timestamp, float]]:
    """Deliver recordings as the clock reaches them, and between them fill in the last day."""
    now = pd.Timestamp.now("UTC").floor("s")
    coming = pd.date_range(now, periods=campaign.recordings, freq=LIVE_INTERVAL)
    past = list(pd.date_range(end=now.floor("h") - pd.Timedelta(hours=1), periods=24, freq="h"))
    truth = sea_states(coming.union(past), np.random.default_rng([campaign.seed, now.value]))
    truth = truth.assign(gain_db=truth.gain_db + campaign.gain_db, fault="")
    for due in coming:
        while past and due - pd.Timestamp.now("UTC") > LIVE_INTERVAL / 2:
            _record(truth.loc[[past.pop()]], campaign, params, inbox / "radar")
        sleep(max((due - pd.Timestamp.now("UTC")).total_seconds(), 0))
        _record(truth.loc[[due]], campaign, params, inbox / "radar")
        yield due, truth.hs[due]


def _replay(
    path: Path, campaign: Campaign, params: Params, rng: np.random.Generator
) -> pd.DataFrame:
    """Sea states at reports spread evenly over a real record."""
    labels, faults = read_labels(list_files([path]), params.buoy)
    labels = at_middles(labels[labels.quality != FAIL])
    if campaign.start:
        labels = labels[labels.time >= campaign.start]
    if labels.empty:
        raise WavelensError(str(faults[0]) if faults else f"{path} has no usable sea states then.")
    rows = np.unique(np.linspace(0, len(labels) - 1, campaign.recordings).round().astype(int))
    record = labels.iloc[rows]
    return sea_states(pd.DatetimeIndex(record.time).round("s"), rng, record)


def _record(truth: pd.DataFrame, campaign: Campaign, params: Params, folder: Path) -> None:
    recordings = [
        Recording(
            start=time.to_datetime64().astype("M8[s]"),
            sea=SeaState.of(row),
            station=params.station,
            seed=(campaign.seed, abs(time.value)),
            rotation_time_s=campaign.rotation_time_s,
            fault=row["fault"],
        )
        for time, row in truth.to_dict("index").items()
    ]
    folder.mkdir(parents=True, exist_ok=True)
    write = Recording.write_polar if campaign.polar else Recording.write_cartesian
    list(parallel_map(partial(write, folder=folder), recordings, "Simulating recordings"))
