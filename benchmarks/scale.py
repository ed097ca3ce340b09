"""A site of ten times the paper's size, and the index of a year of continuous recording."""

import resource
import shutil
import subprocess
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.projects import new_project, run
from benchmarks.stations import COAST
from benchmarks.timing import seconds_of
from wavelens.cache import Cache, fingerprint
from wavelens.common.files import list_files, write_csv
from wavelens.pipeline.examples import label_and_split
from wavelens.pipeline.raw_data import index_recordings
from wavelens.radar.extraction import describe
from wavelens.radar.formats import netcdf
from wavelens.radar.record import RECORD_VERSION
from wavelens.settings import Params

RECORDINGS, DAY, DISTINCT = 5400, 72, 100
YEAR = 200_000
START = pd.Timestamp("2022-01-01", tz="UTC")


def deliver(data: Path, numbers: range, images: list) -> None:
    """A recording every 20 minutes. A hundred simulated ones take turns, as only time is judged."""
    times = START + pd.to_timedelta(20 * np.array(numbers), "min")
    heights = []
    for number, time in zip(numbers, times, strict=True):
        hs, zones = images[number // 6 % DISTINCT]
        heights.append(hs * (1 + number % 5 / 100))
        for zone in zones:
            path = data / "radar" / f"{time:%Y/%m/%dT%H%M}_{zone.zone}.nc"
            start, axes = time.to_datetime64().astype("M8[s]"), {"y": zone.y, "x": zone.x}
            marks = {"zone": zone.zone, "simulated": "true"}
            netcdf.write(path, zone.load(), start, zone.seconds, axes, marks)
    labels = pd.DataFrame({"time": times, "hs": np.round(heights, 2), "simulated": True})
    write_csv(labels, data / "buoy" / f"{numbers[0]}.csv")


def archive(folder: Path) -> None:
    site, seas = new_project(folder), COAST.seas("season", DISTINCT).sort_values("hs")
    seas = pd.concat([seas[::2], seas[::-2]])  # up and down, with no jump for a check to reject
    images = [
        (sea["hs"], COAST.sequences(time, sea)) for time, sea in seas.to_dict("index").items()
    ]
    deliver(site / "data/raw", range(RECORDINGS), images)
    seconds, peak_gb, _ = run(site, "dvc", "repro")
    print(f"{3 * RECORDINGS} sequences, a first run: {seconds:.0f} s, {peak_gb:.1f} GB", flush=True)
    raw, whole = (
        int(subprocess.check_output(["du", "-sb", p]).split()[0]) for p in (site / "data/raw", site)
    )
    print(f"Disk: {raw / 1e9:.1f} GB of raw data, {whole / 1e9:.1f} GB in all")
    print(f"Nothing changed: {run(site, 'dvc', 'repro')[0]:.0f} s", flush=True)

    deliver(site / "data/inbox", range(RECORDINGS, RECORDINGS + DAY), images)
    seconds, peak_gb, output = run(site, "wavelens", "retrain")
    assert f"{3 * DAY} radar" in output or f"radar files: {3 * DAY}" in output, output
    training_s = run(site, "wavelens", "stage", "train", "wave_height")[0]
    print(f"One more day: {seconds:.0f} s, of which training {training_s:.0f} s; {peak_gb:.1f} GB")
    shutil.rmtree(site)


def year(folder: Path) -> None:
    """Stand-in files whose headers are in the cache, as after an earlier run."""
    shutil.rmtree(folder, ignore_errors=True)
    params, cache = Params(), Cache(folder / "cache.db")
    zones = list(map(describe, COAST.sequences(START, COAST.seas("season", 1).iloc[0].to_dict())))
    prefix = fingerprint(RECORD_VERSION, (params.station, None))
    for number in range(YEAR):
        (day := folder / "radar" / str(number // 548)).mkdir(parents=True, exist_ok=True)
        for zone in zones:
            (file := day / f"{number}_{zone.zone}.nc").write_text(file.name)
            record = replace(zone, time_ms=zone.time_ms + number * 157_680)
            cache[prefix + fingerprint(cache.digest([file]), None, None)] = [record]

    found = []
    indexing_s = seconds_of(
        lambda: found.extend(
            index_recordings(folder, list_files([folder / "radar"]), params.station, cache)
        )
    )
    index, faults = found
    assert (len(index), faults) == (3 * YEAR, [])
    times = pd.date_range(START, periods=17_520, freq="30min")
    labels = pd.DataFrame({"time": times, "hs": 2.0, "wind_speed": 8.0, "simulated": True})
    matching_s = seconds_of(lambda: label_and_split(index, labels, params.labelling))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"A year: index {indexing_s:.0f} s, labels {matching_s:.1f} s, {peak_gb:.1f} GB")
    shutil.rmtree(folder)


def main(options: Namespace) -> None:
    year(options.scratch / "year")
    archive(options.scratch / "archive")
