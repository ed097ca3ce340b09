"""`watch` killed at random moments, beside `retrain`. WAVELENS_DRILL_KILLS sets how often."""

import os
import random
import threading
import time

import pytest
from sites import wait_until
from stations import alarm_server

KILLS = int(os.environ.get("WAVELENS_DRILL_KILLS", "4"))


@pytest.mark.slow
def test_no_row_and_no_alarm_is_lost_or_doubled(station, server):
    rng, ages = random.Random(0), [60 * n for n in range(2 * KILLS, -1, -1)]
    recordings = [station.record(age, 5 if n % 2 else 1) for n, age in enumerate(ages)]
    finished = threading.Event()

    def keep_retraining():
        while not finished.wait(1):
            station.site.wavelens("retrain")

    with alarm_server() as (url, received):
        station.site.set({"alarms.urls": [url], "alarms.hs_m": 3, "alarms.no_recording_min": 9999})
        station.deliver(recordings.pop(0))
        with station.watched():
            wait_until(lambda: len(station.series()), 60)
        (retraining := threading.Thread(target=keep_retraining)).start()
        try:
            while recordings:
                with station.watched():
                    for file in recordings.pop(0) + recordings.pop(0):
                        station.deliver([file])
                        time.sleep(rng.uniform(0, 0.2))
                    time.sleep(rng.uniform(0, 1.5))
        finally:
            finished.set()
            retraining.join()
        with station.watched():
            wait_until(lambda: len(received) >= 2 * KILLS, 60)
            wait_until(lambda: station.series().zones.sum() == 3 * len(ages), 60)
            time.sleep(3)
    assert station.series().time.tolist() == [station.time(age) for age in ages]
    assert [each["type"] for each in received] == ["warning", "success"] * KILLS
