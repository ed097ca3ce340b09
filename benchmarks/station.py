"""`wavelens watch` on an empty series and on a year's: delays, the page's first view and memory."""

import re
import shutil
import statistics
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import httpx
import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.projects import BIN, new_project
from benchmarks.timing import seconds_of
from wavelens.project import Project
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import RadarSettings, Site, Zone
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording
from wavelens.series.export import export
from wavelens.series.store import Series

YEAR_ROWS, MEMORY_RECORDINGS = 175_000, 2000
STEP = pd.Timedelta(minutes=3)
SITE = Site(antenna_height_m=50)
USUAL = Station(SITE, RadarSettings())
SMALL = Station(
    SITE, RadarSettings(zones={1: Zone(range_m=2000, bearing_deg=0)}, cells=64, frames=32)
)


@contextmanager
def watching(site: Path) -> Iterator[tuple[psutil.Popen, httpx.Client]]:
    command = [BIN / "wavelens", "watch", "--port", "0", "--antenna-height", "50"]
    process = psutil.Popen(command, cwd=site, stdout=PIPE, text=True)
    try:
        address = re.search(r"http\S+", process.stdout.readline())[0]
        with httpx.Client(base_url=address, trust_env=False) as client:
            yield process, client
    finally:
        process.terminate()
        process.wait()


def deliver(site: Path, station: Station, start: pd.Timestamp, number: int) -> None:
    (made := site / "made").mkdir(exist_ok=True)
    sea = SeaState(hs=1 + number % 7 / 2, tp=8, direction=250)
    Recording(start.to_datetime64().astype("M8[s]"), sea, station, (number,)).write_cartesian(made)
    for file in made.iterdir():
        file.rename(site / "data/inbox/radar" / file.name)


def wait_for(client: httpx.Client, start: pd.Timestamp, zones: int) -> None:
    wanted = f"{start:%Y-%m-%dT%H:%M:%SZ}", zones
    while ((latest := client.get("latest.json").json())["time"], latest["zones"]) != wanted:
        time.sleep(0.05)


def report_delays(site: Path, client: httpx.Client, starts: pd.DatetimeIndex) -> None:
    delays_s = []
    for number, start in enumerate(starts):
        deliver(site, USUAL, start, number)
        delays_s.append(seconds_of(lambda start=start: wait_for(client, start, 3)))
    print(f"  last file to feed: {statistics.median(delays_s):.2f} s, at most {max(delays_s):.2f}")


def report_page(client: httpx.Client) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def first_view() -> None:
            page.goto(str(client.base_url))
            page.wait_for_function("() => /\\d/.test(document.querySelector('#hs').textContent)")
            page.wait_for_selector("#chart path", state="attached")

        print(f"  the page's first view: {seconds_of(first_view):.2f} s")


def replay_year(site: Path, end: pd.Timestamp) -> None:
    with Series(Project(site)) as series:
        some = series.table()
        times = pd.date_range(end=end, periods=YEAR_ROWS, freq=STEP)
        with series.changing():
            series.put(some.iloc[np.arange(YEAR_ROWS) % len(some)].assign(time=times))
        export(series)


def main(options: Namespace) -> None:
    site = new_project(options.scratch / "station")
    starts = pd.date_range(end=pd.Timestamp.now("UTC").floor("s"), periods=20, freq=STEP)
    print("An empty series")
    with watching(site) as (_, client):
        report_delays(site, client, starts[:10])
        report_page(client)
    replay_year(site, starts[0] - STEP)
    print(f"{YEAR_ROWS:,} rows")
    with watching(site) as (_, client):
        report_delays(site, client, starts[10:])
        report_page(client)

    site = new_project(options.scratch / "station")
    with watching(site) as (process, client):
        many = pd.date_range(end=starts[-1], periods=MEMORY_RECORDINGS, freq=STEP)
        for number, start in enumerate(many, start=1):
            deliver(site, SMALL, start, number)
            if number % 200 == 0:
                wait_for(client, start, 1)
                while "\nwavelens_waiting_files 0.0" not in client.get("metrics").text:
                    time.sleep(0.2)
                print(f"After {number} recordings: {process.memory_info().rss / 1e6:.0f} MB")
