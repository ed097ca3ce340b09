"""Every command and every Workspace method, cold and warm, at one size and at ten times that."""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.projects import new_project, run, seconds_to_start

RECORDINGS, SCENES = 40, 8  # at the smaller size
STATION = "--seed 41 --rotation-time 1.9 --every-hours 13"  # unlike the demo's
FILE_COMMANDS = (
    "labels data/raw/buoy --out labels.csv",
    "points data/raw/radar --out points.parquet",
    "predict data/raw/radar --out sea.csv",
    "draw data/raw/radar --out first.png",
    "segment data/raw/sar/images --out survey",
)
UPKEEP = ("status", "recompute", "prune --days 1 --dry-run")
RESEARCH = ("compare --models law,snr", "tune --trials 2")
SERVERS = {"watch --port 0": "page is at", "schedule": "Retraining on", "ui --no-browser": "Ctrl-C"}
METHODS = (
    "labels(buoy)",
    "read(radar)",
    "points(radar)",
    "point_records(radar).__next__()",
    "load_model('wave_height', model)",
    "predict(radar, model)",
    "draw(radar, out / 'first.png')",
    "segment(scenes, out)",
)
# Outside the project, and with a new Workspace each time, so that nothing comes from a cache.
METHOD_TWICE = """
import tempfile, time
from pathlib import Path
buoy, radar, scenes = "data/raw/buoy", "data/raw/radar", "data/raw/sar/images"
model = "models/wave_height"
for _ in range(2):
    with tempfile.TemporaryDirectory() as folder:
        out, started = Path(folder), time.perf_counter()
        from wavelens.api import Workspace
        Workspace(out).{call}
        print(time.perf_counter() - started)
"""
Timing = tuple[str, float | None, float | None]  # a call, and its seconds cold and warm


def deliver_labels_in_feet(folder: Path) -> None:
    """So that `retrain` holds a file, and `accept` has one to take in."""
    labels = pd.read_csv(next((folder / "data/raw/buoy").glob("*.csv")))
    labels.assign(hs=labels.hs / 0.3048).to_csv(folder / "data/inbox/buoy/feet.csv", index=False)


def timings(folder: Path, size: int) -> Iterator[Timing]:
    def seconds(command: str, program: str = "wavelens") -> float:
        return run(folder, program, *command.split())[0]

    def twice(command: str, program: str = "wavelens") -> Timing:
        for cache in (folder / ".wavelens").glob("cache.db*"):
            cache.unlink()
        return command, seconds(command, program), seconds(command, program)

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield twice("init .")
    new_project(folder, epochs=1)
    radar = f"simulate radar {STATION} --recordings"
    yield "simulate radar", seconds(f"{radar} {RECORDINGS * size}"), None
    yield "simulate sar", seconds(f"simulate sar --seed 41 --scenes {SCENES * size}"), None
    yield twice("check")
    yield twice("repro", "dvc")
    seconds(f"{radar} {RECORDINGS * size // 10} --inbox")
    deliver_labels_in_feet(folder)
    yield "retrain", seconds("retrain"), seconds("retrain")
    yield "accept", seconds("accept"), None
    seconds("repro register@wave_height", "dvc")
    yield "promote", seconds("promote 2"), None
    yield "rollback", seconds("rollback"), None
    yield from map(twice, UPKEEP + FILE_COMMANDS + RESEARCH)
    for command, ready in SERVERS.items():
        yield command, seconds_to_start(folder, command, ready), None
    for call in METHODS:
        printed = run(folder, "python", "-W", "ignore", "-c", METHOD_TWICE.format(call=call))[2]
        cold, warm = (float(line) for line in printed.splitlines() if line[:1].isdigit())
        yield f"Workspace.{call}", cold, warm


def main(options: Namespace) -> None:
    tables = {}
    for size in (1, 10):
        rows = []
        for row in timings(options.scratch / "calls", size):
            print(size, *row, flush=True)
            rows.append(row)
        tables[f"{size}x"] = pd.DataFrame(rows, columns=["call", "cold", "warm"]).set_index("call")
    print(pd.concat(tables, axis=1).to_string(na_rep="", float_format="%.2f"))
