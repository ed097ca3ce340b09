"""A station that a test delivers recordings to, and a server that its alarms are sent to."""

import json
import re
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pandas as pd
from sites import wait_until

from wavelens.live.context import StationContext
from wavelens.live.feeds import Feeds
from wavelens.live.watcher import Watcher
from wavelens.project import Project
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording
from wavelens.series.store import Series
from wavelens.settings import Params


class Station:
    def __init__(self, site, **settings):
        self.site, self.project = site, Project(site.root)
        self.now = pd.Timestamp.now("UTC").floor("s")
        site.set({"site.antenna_height_m": 50, "retrain.settle_s": 0})
        site.set({name.replace("__", "."): value for name, value in settings.items()})

    @property
    def params(self):
        return Params.load(self.project.params)

    def time(self, minutes_ago):
        return self.now - pd.Timedelta(minutes=minutes_ago)

    def record(self, minutes_ago, hs=1.5, **how):
        """The files of one recording, not yet delivered."""
        start, folder = self.time(minutes_ago), self.site.root.parent / "recorded"
        folder.mkdir(exist_ok=True)
        sea = SeaState(hs=hs, tp=6 + hs, direction=250, gain_db=how.pop("gain_db", 0))
        moment, seed = start.to_datetime64().astype("M8[s]"), (round(abs(minutes_ago)),)
        Recording(moment, sea, self.params.station, seed, **how).write_cartesian(folder)
        return sorted(folder.glob(f"{start:%Y%m%dT%H%M%S}*"))

    def deliver(self, files):
        return [shutil.copy(file, self.project.inbox / "radar") for file in files]

    def series(self):
        return pd.read_csv(self.project.series, parse_dates=["time"])

    def watcher(self):
        """In this process, to be driven by `catch_up`."""
        return Watcher(StationContext(self.project, {}), Series(self.project))

    @contextmanager
    def watched(self):
        """`wavelens watch`, and a client of its server."""
        with self.site.start("wavelens", "watch", "--port", 0) as process:
            log = self.site / "started.log"
            address = wait_until(lambda: re.search("http\\S+", log.read_text()), 120)[0]
            with httpx.Client(base_url=address, trust_env=False) as client:
                yield process, client


def catch_up(watcher):
    """Returns what /latest.json then holds."""

    def is_done():
        watcher.step([watcher.arrivals.folder])
        return not watcher.arrivals.waiting

    wait_until(is_done, 60)
    for _ in range(3):
        watcher.step([])
    return Feeds(watcher).latest()


@contextmanager
def alarm_server():
    """Its address for Apprise, and the list of what it has been sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}/", received
        server.shutdown()
