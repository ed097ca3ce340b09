"""The scheduling in parallel.py against joblib's, each in a new process as a command has it."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from benchmarks.projects import run
from benchmarks.timing import compare, side_by_side
from wavelens.common.parallel import parallel_map
from wavelens.radar.extraction import extract
from wavelens.radar.settings import ExtractSettings
from wavelens.radar.simulator.recording import typical_sequence


def job(_number: int) -> float:
    return extract(typical_sequence(), ExtractSettings(), None).shell_share


def work(scheduler: str, count: int) -> None:
    if scheduler == "joblib":
        from joblib import Parallel, delayed

        list(Parallel(-1, return_as="generator")(delayed(job)(n) for n in range(count)))
    else:
        list(parallel_map(job, range(count), "Extracting"))


def main(options: Namespace) -> None:
    (folder := options.scratch / "workers").mkdir(parents=True, exist_ok=True)
    start = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})"
    for count in (3, 30, 300):
        scripts = [
            f"{start}; from benchmarks.workers import work; work({scheduler!r}, {count})"
            for scheduler in ("joblib", "ours")
        ]
        ways = [partial(run, folder, "python", "-c", script) for script in scripts]
        compare(f"{count} sequences, against joblib", *side_by_side(*ways, rounds=1))
