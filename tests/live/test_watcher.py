import json
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest
from sites import wait_until
from stations import Station, alarm_server, catch_up
from wamos_files import pol

from wavelens.live.feeds import Feeds
from wavelens.models.storage import StoredModel
from wavelens.tracking import local
from wavelens.tracking.registry import Registry
from wavelens.unattended.alarms import review_unless_watched
from wavelens.unattended.intake import ingest
from wavelens.unattended.state import State
from wavelens.unattended.status import read_status

RELEASED = Path(__file__).parents[1] / "released"


def alarms(latest):
    return [alarm["name"] for alarm in latest["alarms"]]


def test_a_late_zone_and_a_correction_change_the_one_row(station):
    watcher, (*early, late) = station.watcher(), station.record(5, hs=1.5)
    station.deliver(early)
    assert catch_up(watcher)["zones"] == 2
    ingest(station.project, station.params)
    station.deliver([late])
    latest = catch_up(watcher)
    assert (latest["zones"], latest["quality"], latest["calibrated"]) == (3, 3, False)
    assert latest["hs"] == pytest.approx(1.5, rel=0.3)

    station.deliver(station.record(5, hs=4))
    assert catch_up(watcher)["hs"] == pytest.approx(4, rel=0.3)
    assert station.series().hs.tolist() == [catch_up(watcher)["hs"]]


def test_a_backlog_is_taken_newest_first_and_only_once(station):
    for minutes_ago in (3, 12, 6, 15, 9):
        station.deliver(station.record(minutes_ago))
    watcher = station.watcher()
    wait_until(lambda: watcher.step([]) or len(watcher.series.table()), 30)
    assert watcher.series.table().time.max() == station.time(3)
    assert len(watcher.series.table()) < 5
    catch_up(watcher)
    assert station.series().time.tolist() == [station.time(n) for n in (15, 12, 9, 6, 3)]

    again = station.watcher()
    again.arrivals.notice([again.arrivals.folder])
    assert again.arrivals.waiting == {}


def test_a_file_that_cannot_be_read_gets_a_failed_row_until_it_is_mended(station):
    watcher, files = station.watcher(), station.record(5)[:1]
    (station.project.inbox / "radar" / files[0].name).write_bytes(files[0].read_bytes()[:900])
    (station.project.inbox / "radar" / "notes.txt").write_text("?")
    latest = catch_up(watcher)
    assert (latest["quality"], station.series().time.tolist()) == (4, [station.time(5)])
    assert "notes.txt cannot be used" in latest["problems"][1]
    assert "damaged" in read_status(station.project, station.params)["problems"][0]
    station.deliver(files)
    assert catch_up(watcher)["quality"] == 3
    assert read_status(station.project, station.params)["problems"] == []


def test_a_stream_gives_a_row_as_each_recording_ends_though_its_start_was_taken_in(station):
    zones = {1: {"range_m": 400, "bearing_deg": 10}}
    station.site.set({"radar.zones": zones, "radar.cells": 32, "radar.frames": 16})
    station.site.set({"radar.recording_interval_s": 60})
    watcher = station.watcher()

    def send(turns):
        for turn in turns:
            (station.project.inbox / "radar" / f"{turn:03}.pol").write_bytes(pol([turn]))
        catch_up(watcher)
        return watcher.series.run("SELECT frames FROM records ORDER BY time_ms")

    assert send(range(15)) == []
    assert send(range(15, 40)) == [(16,)]
    ingest(station.project, station.params)
    assert send(range(40, 46)) == [(16,), (16,)]
    assert station.series().time.diff().iloc[1] == pd.Timedelta(seconds=60)


def test_a_storm_is_told_once_and_cleared_once_even_if_it_passed_during_a_stop(station):
    with alarm_server() as (url, received):
        station.site.set({"alarms.urls": [url], "alarms.hs_m": 3, "alarms.no_recording_min": 999})
        station.site.set({"series.station_name": "<b>Pier</b>"})
        station.deliver(station.record(300, hs=1))
        catch_up(station.watcher())
        for minutes_ago, hs in ((240, 5), (180, 5.5), (120, 4.5), (60, 1), (0, 1)):
            station.deliver(station.record(minutes_ago, hs))
        watcher = station.watcher()
        assert alarms(catch_up(watcher)) == []
        wait_until(lambda: watcher.step([]) or not watcher.series.run("SELECT 1 FROM outbox"), 60)
    assert [each["title"] for each in received] == [
        "<b>Pier</b>. ALARM: high sea",
        "<b>Pier</b>. Cleared: high sea",
    ]
    assert f"{station.time(240):%H:%M} UTC, over the limit of 3 m" in received[0]["message"]
    assert url.encode() not in b"".join(f.read_bytes() for f in (station.site / "series").iterdir())


def test_noise_is_not_a_calm_sea_for_ever(station):
    watcher = station.watcher()
    station.deliver(station.record(45))
    for minutes_ago in (20, 10, 1):
        station.deliver(station.record(minutes_ago, fault="calm"))
    latest = catch_up(watcher)
    assert (alarms(latest), latest["hs"]) == (["no_recording"], None)
    assert latest["last_usable"]["hs"] > 1
    assert "No usable recording" in read_status(station.project, station.params)["problems"][0]
    station.deliver(station.record(0))
    assert alarms(catch_up(watcher)) == []


def test_a_failed_retraining_and_a_low_disk_raise_alarms_with_no_watch_running(station):
    def review(outcome, free_disk_gb):
        State(outcome=outcome).save(station.project)
        station.site.set({"retrain.free_disk_gb": free_disk_gb})
        review_unless_watched(station.project)

    with alarm_server() as (url, received):
        station.site.set({"alarms.urls": [url]})
        free_gb = shutil.disk_usage(station.site.root).free / 1e9
        for outcome, limit_gb in (("failed", 2 * free_gb), ("failed", 0.97 * free_gb), ("done", 0)):
            review(outcome, limit_gb)
    assert [each["title"].partition(". ")[2] for each in received] == [
        *("ALARM: low disk", "ALARM: failed retraining"),
        *("Cleared: low disk", "Cleared: failed retraining"),
    ]


def test_a_full_disk_does_not_stop_the_present_values(station):
    watcher = station.watcher()
    pages = watcher.series.value("PRAGMA page_count")
    watcher.series.run(f"PRAGMA max_page_count = {pages}")
    station.deliver(station.record(1))
    wait_until(lambda: watcher.step([watcher.arrivals.folder]) or watcher.unsaved is not None, 30)
    with pytest.raises(sqlite3.OperationalError, match="full"):
        watcher.series.set_note("large", bytes(10**6))
    watcher.arrivals.waiting.clear()
    latest = Feeds(watcher).latest()
    assert latest["hs"] == pytest.approx(1.5, rel=0.3)
    assert "disk full" in latest["problems"][0]


def test_a_change_of_gain_is_noticed_until_its_repair_is_dated(station):
    station.site.set({"radar.zones": {1: {"range_m": 2000, "bearing_deg": 250}}})
    watcher = station.watcher()
    for number in range(32):
        station.deliver(station.record(3 * (31 - number), gain_db=-6 * (number >= 20)))
    (alarm,) = catch_up(watcher)["alarms"]
    assert f"changed at {station.time(33):%Y-%m-%d %H:%M}" in alarm["text"]
    station.site.set({"data.repaired": f"{station.time(33):%Y-%m-%d %H:%M}"})
    wait_until(lambda: not catch_up(watcher)["alarms"], 30)


@pytest.mark.slow
def test_a_rollback_is_taken_up_and_a_period_is_recomputed(site):
    station = Station(site)
    registry, watcher = Registry(site.root, "wave_height"), station.watcher()
    source = registry.client.get_model_version(registry.name, "1")
    registry.client.create_model_version(registry.name, source.source, source.run_id)
    for minutes_ago, change in (
        (9, lambda: None),
        (6, lambda: registry.promote(2)),
        (3, registry.roll_back),
    ):
        change()
        station.deliver(station.record(minutes_ago, rotation_time_s=1.8))
        catch_up(watcher)
    assert station.series().model_version.tolist() == [1, 2, 1]
    assert station.series().hs.notna().all()

    registry.promote(2)
    site.wavelens("recompute", "--start", station.time(4).isoformat())
    assert station.series().model_version.tolist() == [1, 2, 2]
    status = json.loads(site.wavelens("status", "--json"))
    assert status["latest"]["hs"] == station.series().hs.iloc[-1]
    assert status["days_until_disk_full"] > 0


def test_a_champion_that_refuses_a_new_rotation_time_gives_failed_rows(station):
    StoredModel.load(RELEASED / "0.1.1/wave_height").save(
        local.export_folder(station.site.root, "wave-height", 1)
    )
    local.note_exports(station.site.root, "", {"wave-height": 1})
    station.deliver(station.record(1, rotation_time_s=1.2))
    latest = catch_up(station.watcher())
    assert (latest["quality"], latest["model_version"]) == (4, 1)
    assert (
        "the model was trained for" in read_status(station.project, station.params)["problems"][0]
    )


def test_a_buoy_that_has_gone_for_good_is_not_missed(station):
    State(arrivals={"buoy": "2020-01-01T00:00:00+00:00"}).save(station.project)
    assert "no buoy file" in read_status(station.project, station.params)["problems"][0]
    station.site.set({"retrain.has_buoy": False})
    assert read_status(station.project, station.params)["problems"] == []
