import pandas as pd
import pytest
from stations import Station

from wavelens.pipeline.examples import favouring_repaired
from wavelens.settings import Params
from wavelens.unattended.intake import ingest
from wavelens.unattended.state import State, inputs_digest

DAY_MIN = 1440


def copies_of(content, site):
    files = (f for f in site.root.rglob("*") if f.is_file() and f.stat().st_size == len(content))
    return [file for file in files if file.read_bytes() == content]


@pytest.mark.slow
def test_only_old_calm_unlabelled_recordings_go_and_their_rows_stay(station):
    site, kinds = station.site, {"calm": 40, "storm": 30, "labelled": 20, "recent": 1}
    files = {
        k: station.record(days * DAY_MIN, 5 if k == "storm" else 1) for k, days in kinds.items()
    }
    station.deliver(file for own in files.values() for file in own)
    ingest(station.project, station.params)
    label = f"time,hs,simulated\n{station.time(20 * DAY_MIN).isoformat()},1,true\n"
    (station.project.inbox / "buoy/late.csv").write_text(label)
    before, calm = station.series(), files["calm"][0].read_bytes()
    assert "Retention is off" in site.wavelens("prune", fails=True)

    site.set({"retention.days": 10})
    State(inputs=inputs_digest(station.project)).save(station.project)
    planned = site.wavelens("prune", "--dry-run")
    assert [line.split("/")[-1] for line in planned.splitlines()[:-1]] == [
        f.name for f in files["calm"]
    ]
    assert "1 labelled, 1 in storms" in planned
    assert len(copies_of(calm, site)) == 3  # in data/raw, DVC's cache and the vault

    assert "Removed 1 recordings" in site.wavelens("prune")
    assert State.load(station.project).inputs == inputs_digest(station.project)
    site.run("dvc", "checkout", "data/raw.dvc")
    site.wavelens("recompute")
    assert copies_of(calm, site) == []
    assert len(list((site / "data/raw/radar").iterdir())) == 9
    pd.testing.assert_frame_equal(station.series(), before, atol=0.002)


@pytest.mark.slow
def test_what_a_model_learnt_from_stays_though_its_labels_are_withdrawn(site):
    examples = pd.read_parquet(Station(site).project.table("wave_height"))
    learnt = set(examples.file[examples.split.isin(["train", "validation"])])
    for file in (site / "data/raw/buoy").iterdir():
        file.unlink()
    planned = set(site.wavelens("prune", "--days", 1, "--dry-run").splitlines())
    assert planned & set(examples.file)
    assert not planned & learnt


@pytest.mark.parametrize(("later", "earlier"), [(0, 140), (10, 30), (100, 50)])
def test_training_weighs_what_came_after_a_repair(later, earlier):
    times = pd.date_range("2024-01-01", periods=200 + later, freq="h", tz="UTC")
    sides = ["train"] * 7 + ["validation", "test", "test"]
    examples = pd.DataFrame(
        {"time": times, "hs": times.hour + 1.0, "split": sides * (len(times) // 10)}
    )
    labelling = Params.load(None, {"data.repaired": "2024-01-09 08:00"}).labelling
    kept = favouring_repaired(examples, labelling)
    before = kept[kept.index < 200]
    assert ((before.split == "train").sum(), len(kept) - len(before)) == (earlier, later)
    assert before.hs.max() == 24
    assert ("test" in set(before.split)) == (not later)
