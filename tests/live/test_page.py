"""`wavelens watch` as a harbour master meets it. Pictures go to WAVELENS_SCREENSHOTS, if set."""

import io
import os
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families
from sites import wait_until

SIZES = {"phone": (390, 844), "desktop": (1600, 900)}
MARKUP = "<img src=x onerror=document.title='hacked'>"

expect.set_options(timeout=30_000)


@pytest.fixture
def pages(browser):
    return {
        name: browser.new_page(viewport={"width": width, "height": height})
        for name, (width, height) in SIZES.items()
    }


@pytest.mark.slow
def test_the_page_tells_each_state_of_a_station(station, pages):
    def shows(state, selector, text, absent=False):
        for size, page in pages.items():
            found = expect(page.locator(selector))
            found.not_to_contain_text(text) if absent else found.to_contain_text(text)
            assert page.evaluate("document.documentElement.scrollWidth") == SIZES[size][0]
            if folder := os.environ.get("WAVELENS_SCREENSHOTS"):
                page.wait_for_timeout(1500)
                page.screenshot(path=Path(folder, f"{state}_{size}.png"), full_page=True)

    station.site.set({"series.station_name": MARKUP, "alarms.hs_m": 3})
    requests, errors = [], []
    with station.watched() as (process, client):
        for page in pages.values():
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(str(client.base_url))
        shows("1_no_data", "#messages", "No recording yet")
        shows("1_no_data", "#station", MARKUP)

        for hours in range(20, 0, -2):
            station.deliver(station.record(60 * hours, 1 + hours / 20))
        shows("2_stopped_radar", "#messages", "The radar may have stopped", absent=True)
        station.site.set({"alarms.no_recording_min": 90})
        shows("2_stopped_radar", "#messages", "The radar may have stopped")
        station.deliver(station.record(80, 1.2))
        shows("3_no_buoy", "#messages", "The radar may have stopped", absent=True)
        shows("3_no_buoy", "#messages", "Uncalibrated")
        shows("3_no_buoy", "#legend", "buoy", absent=True)

        station.deliver(station.record(45, 5))
        shows("4_storm", "#messages", "over the limit of 3 m")
        shows("4_storm", "#hs", f"{client.get('latest.json').json()['hs']:.1f}")
        times = pd.date_range(end=station.time(60), periods=40, freq="30min")
        labels = pd.DataFrame({"time": times, "hs": [2 - n / 40 for n in range(40)]})
        labels.to_csv(station.project.inbox / "buoy/buoy.csv", index=False)
        wait_until(lambda: client.get("chart.json").json()["buoy"], 60)
        station.deliver(station.record(1, 1))
        (station.project.inbox / "radar" / f"{MARKUP}.nc").write_text("?")
        shows("5_cleared", "#messages", "over the limit", absent=True)
        shows("5_cleared", "#messages", f"{MARKUP}.nc cannot be used")
        shows("5_cleared", "#legend", "Yellow: the buoy")

        for page in pages.values():
            page.fill("[name=start]", "2020-01-01")
            page.fill("[name=end]", "2020-03-01")
            page.click("text=Show")
        shows("6_earlier", "#legend", "No recordings in this period")
        process.terminate()
        assert process.wait() == 0
        shows("7_stopped_server", "#messages", "Disconnected")
    assert errors == []
    assert all(url.startswith(str(client.base_url)) for url in requests)
    assert pages["phone"].title() == f"{MARKUP}: sea state"


def test_the_feeds_agree_and_change_nothing(station):
    with station.watched() as (_, client):
        assert client.get("latest.json").json()["hs"] is None
        assert client.get("series.json").json() == []
        for minutes_ago in (60 * 72, 2):
            station.deliver(station.record(minutes_ago))
        wait_until(lambda: station.series().zones.tolist() == [3, 3], 60)

        latest = client.get("latest.json").json()
        assert [row["hs"] for row in client.get("series.json").json()] == [latest["hs"]]
        assert client.get("series.csv?start=2020-01-01").text == station.project.series.read_text()
        gauges = text_string_to_metric_families(client.get("metrics").text)
        assert {g.name: g.samples[0].value for g in gauges}["wavelens_hs_meters"] == latest["hs"]
        assert pd.DataFrame(client.get("spectrum.json").json()["efth"]).shape == (28, 24)
        assert wait_until(lambda: client.get("picture.png").content, 10).startswith(b"\x89PNG")
        assert len(pd.read_csv(io.StringIO(client.get("series.csv?end=1999-01-01").text))) == 0

        assert client.base_url.host == "127.0.0.1"
        assert client.get("series.csv?start=yesterday").status_code == 400
        assert client.post("latest.json").status_code == 405
        assert client.get("latest.json", headers={"Host": "elsewhere.example"}).status_code == 400
        assert "already running" in station.site.wavelens("watch", fails=True)
