"""Run the benchmarks: all of them, or those named."""

import argparse
import multiprocessing
import sys
from pathlib import Path

from benchmarks import run

BENCHMARKS = {
    "networks": "training and inference against plain PyTorch; also the GPU's test",
    "points": "point extraction against plain NumPy",
    "workers": "parallel work against joblib",
    "quality": "how many ruined and good sequences the checks flag",
    "accuracy": "wave height from a season of labels, against the baselines",
    "unseen": "the sea state with few labels or none, at stations of other physics",
    "commands": "what the tools add to a small site's pipeline, and one prediction",
    "calls": "every command and Workspace method, cold and warm, at two sizes",
    "scale": "ten times the paper's data, and a year's index",
    "station": "`watch` on an empty series and on a year's: delays, the page and memory",
    "scenes": "internal waves in simulated scenes, against a ridge filter; and packets",
    "pictures": "internal waves in real pictures, given with --pictures",
    "surveys": "a whole Sentinel-1 scene, and surveys of many small ones",
}


def main() -> None:
    listing = "\n".join(f"  {name:10}{about}" for name, about in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=f"{__doc__}\n\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument(
        "--scratch", type=Path, default=Path("build/benchmarks"), help="needs 20 GB"
    )
    parser.add_argument(
        "--buoy-records",
        type=Path,
        nargs=2,
        metavar=("SEASON", "FRESH"),
        help="two years of a real buoy, for accuracy's second station",
    )
    parser.add_argument("--retrain-paper", action="store_true", help="instead of its stored result")
    parser.add_argument("--model", type=Path, help="of internal waves, instead of the built-in one")
    parser.add_argument("--pictures", type=Path, help="a folder: waves/, no_waves/, sources.csv")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    options.scratch = options.scratch.absolute()
    for name in options.names or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        # Each in a new process, or its peak memory would be that of an earlier one.
        process = multiprocessing.get_context("spawn").Process(target=run, args=(name, options))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(f"The benchmark {name} failed.")


if __name__ == "__main__":
    main()
