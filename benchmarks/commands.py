"""What Prefect, DVC and MLflow add to a run, and how long one prediction takes."""

import shutil
import statistics
from argparse import Namespace
from pathlib import Path

from benchmarks.projects import new_project, run
from benchmarks.timing import seconds_of
from wavelens.api import Workspace
from wavelens.cache import Cache
from wavelens.wave_height.predict import Predictor

# The same work in one process, from an empty cache.
BARE = """
import gc
from functools import partial
gc.set_threshold(200_000)  # as the commands do
from wavelens.cache import Cache
from wavelens.pipeline import examples
from wavelens.pipeline.raw_data import read_raw_data
from wavelens.pipeline.sequences import indexed_records, save_input_settings
from wavelens.pipeline.shards import Shards, recipe_of
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.settings import Params
from wavelens.task import tasks
from wavelens.training.loop import NO_CALLBACKS
project = Project.require()
params, cache = Params.load(project.params), Cache(project.cache)
for name in tasks():
    for folder in project.processed(name), project.shards(name), project.report(name) / "test":
        folder.mkdir(parents=True)

raw, shards = read_raw_data(project, params, cache), Shards(project.shards("wave_height"))
archive = Archive(params.station, cache)
records = partial(indexed_records, project=project, archive=archive, settings=params.extract)
shards.update(raw.recordings, recipe_of(params.station, params.extract), records)
usable, _ = examples.usable_sequences(shards.sequences())
labelled = examples.label_and_split(usable, raw.labels, params.labelling)
labelled.merge(raw.recordings[examples.SOURCE_COLUMNS]).to_parquet(project.table("wave_height"))
save_input_settings(project, params.station, params.extract)
scenes, _ = tasks()["internal_waves"].store(project).update(75.0, cache)
scenes.to_parquet(project.table("internal_waves"))
for name, task in tasks().items():
    model, _ = task.train(project, params.of(name), NO_CALLBACKS)
    model.card["task"] = name
    task.evaluate(model, project, project.report(name) / "test")
    task.score(model, project)
"""
IMPORTS = "import torch, mlflow, prefect, pandera.pandas; prefect.flow"


def small_site(folder: Path) -> Path:
    """Both tasks with short trainings, so that their noise does not hide the overhead."""
    site = new_project(folder, epochs=1)
    run(site, "wavelens", "simulate", "radar", "--recordings", 80, "--every-hours", 11)
    run(site, "wavelens", "simulate", "sar", "--scenes", 24)
    return site


def main(options: Namespace) -> None:
    site = small_site(options.scratch / "small")
    bare_s = run(site, "python", "-c", BARE)[0]
    for made in ("data/processed", "reports"):
        shutil.rmtree(site / made)
    for cache in (site / ".wavelens").glob("cache.db*"):
        cache.unlink()
    full_s = run(site, "dvc", "repro")[0]
    print(f"Both tasks: one bare process {bare_s:.0f} s, a first `dvc repro` {full_s:.0f} s")
    print(f"`dvc repro` with nothing changed: {run(site, 'dvc', 'repro')[0]:.1f} s")
    imports_s = run(site, "python", "-c", IMPORTS)[0]
    forced_s = run(site, "dvc", "repro", "--force", "register@wave_height")[0]
    print(
        f"Forced, for wave height: {forced_s:.1f} s, {forced_s / imports_s:.1f} times the imports"
    )

    files = sorted((site / "data/raw/radar").iterdir())
    recordings = [files[first : first + 3] for first in range(0, 90, 3)]
    predictor = Predictor.restore(Workspace(site).load_model("wave_height"))
    warm = [
        seconds_of(lambda zones=zones: predictor.predict(zones, Cache())) for zones in recordings
    ]
    print(f"One recording, warm and uncached: {statistics.median(warm) * 1e3:.0f} ms")
    for cache in (site / ".wavelens").glob("cache.db*"):
        cache.unlink()
    cold = [
        run(site, "wavelens", "predict", *zones, "--out", "hs.csv")[0] for zones in recordings[:5]
    ]
    print(f"One recording, by `wavelens predict`: {statistics.median(cold):.1f} s")
