"""What Prefect, DVC and MLflow add to a run, and how long one prediction takes."""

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
import importlib
from wavelens.flows.stages import STAGES
from wavelens.project import Project
from wavelens.settings import Params
project = Project.require()
params = Params.load(project.params)
def call(name, *task):
    for output in STAGES[name].outputs:
        path = project.root / output.format(task=task and task[0])
        (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
    module = importlib.import_module(STAGES[name].module.format(name=name))
    getattr(module, name)(project, params, *task)
for name in ("validate", "extract", "match", "pair"):
    call(name)
for task in ("wave_height", "internal_waves"):
    call("train", task), call("evaluate", task)
    from wavelens.models.storage import StoredModel
    from wavelens.pipeline.tasks import load_task
    load_task(task).score(StoredModel.load(project.model(task)), project, params)
"""


def small_site(folder: Path) -> Path:
    """Both tasks with short trainings, so that their noise does not hide the overhead."""
    site = new_project(folder)
    text = (site / "params.yaml").read_text().replace("epochs: null", "epochs: 1")
    (site / "params.yaml").write_text(text)
    run(site, "wavelens", "simulate", "radar", "--recordings", 80, "--every-hours", 11)
    run(site, "wavelens", "simulate", "sar", "--scenes", 24)
    return site


def main(options: Namespace) -> None:
    site = small_site(options.scratch / "small")
    bare_s = run(site, "python", "-c", BARE)[0]
    for cache in (site / ".wavelens").glob("cache.db*"):
        cache.unlink()
    full_s = run(site, "dvc", "repro")[0]
    print(f"Both tasks: one bare process {bare_s:.0f} s, a first `dvc repro` {full_s:.0f} s")
    print(f"`dvc repro` with nothing changed: {run(site, 'dvc', 'repro')[0]:.1f} s")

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
