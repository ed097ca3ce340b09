import shutil
import threading
import time

import pandas as pd
import pytest

from wavelens.errors import DiskFullError
from wavelens.pipeline.simulated_site import Campaign, simulate_site
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.task import task_named
from wavelens.unattended.inbox import settled_files
from wavelens.unattended.intake import accept, ingest
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.state import State
from wavelens.unattended.status import read_status


class Station:
    def __init__(self, site):
        site.set({"retrain.settle_s": 0})
        self.site, self.project = site, Project(site.root)

    @property
    def params(self):
        return Params.load(self.project.params)

    def record(self, recordings, **campaign):
        """Deliver new recordings, and return their labels without delivering those."""
        project = self.project
        campaign = Campaign(recordings=recordings, **campaign)
        simulate_site(campaign, self.params, project.inbox, project.truth)
        (file,) = (project.inbox / "buoy").iterdir()
        labels = pd.read_csv(file, parse_dates=["time"])
        file.unlink()
        return labels

    def ingest(self, **buoy_files):
        for name, labels in buoy_files.items():
            labels.to_csv(self.project.inbox / "buoy" / f"{name}.csv", index=False)
        summary, state = str(ingest(self.project, self.params)), State.load(self.project)
        task_named("wave_height").publish(self.project, self.params, state)
        state.save(self.project)
        return summary

    def labels(self):
        return RadarSite(self.project, self.params).labels().set_index("time").hs

    def names(self, folder):
        return sorted(file.name for file in (self.site / folder).rglob("*") if file.is_file())

    @property
    def due(self):
        return State.load(self.project).due


@pytest.fixture
def station(site):
    return Station(site)


@pytest.mark.slow
def test_bad_labels_are_held_and_the_next_good_batch_goes_through(station):
    labels = station.record(60)
    station.ingest()
    series = pd.read_csv(station.project.series)
    assert (len(series), set(series.model_version), station.due) == (60, {1}, [])

    summary = station.ingest(
        feet=labels.assign(hs=labels.hs / 0.3048),
        shuffled=labels.assign(hs=labels.hs.sample(frac=1, random_state=0).to_numpy()),
        local=labels.assign(time=labels.time + pd.Timedelta(hours=8)),
    )
    assert "held: 3" in summary, summary
    assert "another unit" in (station.site / "data/held/buoy/feet.csv.reason.txt").read_text()
    assert station.due == []

    assert "No drift" in station.ingest(good=labels)
    assert station.due == ["enough recordings are newly labelled"]
    assert station.names("data/inbox") == []
    assert len(pd.read_csv(station.project.series)) == 60

    accept(station.project, station.params, [station.site / "data/held/buoy/feet.csv"])
    assert station.labels().iloc[-1] == pytest.approx(labels.hs.iloc[-1] / 0.3048)
    assert "feet.csv" not in station.names("data/held")


@pytest.mark.slow
def test_a_loss_of_gain_that_clips_is_drift_and_not_bad_labels(station):
    summary = station.ingest(buoy=station.record(30, gain_db=-20))
    assert station.names("data/held") == []
    assert station.due == ["the champion has drifted"], summary
    assert read_status(station.project, station.params)["drift"]["drifting"]


def test_a_file_delivered_again_adds_and_corrects_but_never_loses(station):
    times = pd.date_range("2022-01-01", periods=6, freq="h", tz="UTC")
    labels = pd.DataFrame({"time": times, "hs": [1, 1.1, 1.2, 1.3, 1.4, 1.5], "simulated": True})
    station.ingest(buoy=labels[:2])
    station.ingest(buoy=labels[:4])
    assert len(station.names("data/raw/buoy/deliveries")) == 1
    station.ingest(buoy=labels[3:].replace(1.3, 1.25))
    assert station.labels()[times].tolist() == [1, 1.1, 1.2, 1.25, 1.4, 1.5]


def test_a_recording_delivered_again_replaces_the_first_whatever_its_ending(station):
    station.record(1)
    first, second, _ = sorted((station.project.inbox / "radar").iterdir())
    named, correction = first.rename(first.with_suffix(".NC")), second.read_bytes()
    station.ingest()
    named.write_bytes(correction)
    station.ingest()
    (stored,) = (station.site / "data/raw/radar").rglob(named.name)
    assert stored.read_bytes() == correction


def test_bad_files_are_set_aside_and_recordings_wait_for_late_labels(station):
    labels = station.record(2, start=pd.Timestamp("2023-01-01", tz="UTC"))
    for name in ("radar/cut.nc", "buoy/error.csv", "stray.txt"):
        (station.project.inbox / name).write_text("<html>")
    station.ingest()
    assert len(station.names("data/unlabelled")) == 6
    assert station.names("data/rejected")[::2] == ["cut.nc", "error.csv", "stray.txt"]
    assert "web page" in (station.site / "data/rejected/radar/cut.nc.reason.txt").read_text()

    station.ingest(late=labels)
    assert station.names("data/unlabelled") == []
    assert "20230101T000000_zone1.nc" in station.names("data/raw/radar")


def test_an_ingested_file_survives_an_old_checkout_and_garbage_collection(station):
    station.record(1)
    file = next((station.project.inbox / "radar").iterdir())
    content, site = file.read_bytes(), station.site
    station.ingest()
    site.run("git", "checkout", "main", "--", "data/raw.dvc")
    site.run("dvc", "checkout", "--force", "data/raw.dvc")
    site.run("dvc", "gc", "--all-commits", "--force", "--quiet")
    assert file.name not in station.names("data/raw")
    site.run("git", "checkout", "wavelens-history", "--", "data/raw.dvc")
    site.run("dvc", "checkout", "data/raw.dvc")
    assert (site / "data/raw/radar" / file.name).read_bytes() == content


def test_intake_pauses_before_the_disk_is_full(station):
    station.record(1)
    station.site.set({"retrain.free_disk_gb": shutil.disk_usage(station.site.root).free / 1e9 + 9})
    with pytest.raises(DiskFullError):
        station.ingest()
    assert len(station.names("data/inbox")) == 3
    assert "Low disk" in read_status(station.project, station.params)["problems"][0]


def test_a_file_still_being_written_is_waited_for(tmp_path):
    project = Project(tmp_path)
    project.make_data_folders()
    path = project.inbox / "buoy" / "slow.csv"
    file = path.open("w")

    def finish():
        time.sleep(1)
        with file:
            file.write("the end")

    threading.Thread(target=finish).start()
    assert list(settled_files(project, settle_s=0.2)) == [path]
    assert path.read_text() == "the end"
