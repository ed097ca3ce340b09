"""Simulate the demo's scenes and train the default preset on them, timing each step.

python benchmarks/internal_waves_training.py RAW_SAR MODEL_FOLDER
"""

import sys
import time
from pathlib import Path

from wavelens.internal_waves.dataset import index_scenes
from wavelens.internal_waves.settings import DEMO_SCENES, PRESETS
from wavelens.internal_waves.train import train
from wavelens.sar.simulate import simulate_scenes


def timed(step, *arguments):
    start = time.perf_counter()
    result = step(*arguments)
    print(f"{step.__name__}: {time.perf_counter() - start:.0f} s", flush=True)
    return result


def main(raw_sar, model_folder):
    timed(simulate_scenes, raw_sar, DEMO_SCENES, 0)
    scenes, _ = timed(index_scenes, raw_sar)
    model, _ = timed(train, scenes, raw_sar, PRESETS["default"], None)
    model.card.update(task="internal-waves", simulated=True)
    model.save(model_folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
