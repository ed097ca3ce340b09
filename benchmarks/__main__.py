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
    "commands": "a small site's pipeline and predictions, as users call them",
    "scale": "ten times the paper's data, and a year's index",
    "scenes": "internal waves against a ridge filter, packets, and a whole scene",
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
    parser.add_argument("--table-iii", action="store_true", help="the paper's sizes; wants a GPU")
    parser.add_argument("--model", type=Path, help="an internal-waves model, instead of a new one")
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
