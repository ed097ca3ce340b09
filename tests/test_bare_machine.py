import subprocess
import sys

import pytest

SCRIPT = """
import sys
absent = "netCDF4 rasterio safetensors msgspec xxhash rich pydantic prefect mlflow dvc optuna"
sys.modules.update(dict.fromkeys([*absent.split(), "pandera"]))

from dataclasses import replace
import numpy as np
import benchmarks.accuracy, benchmarks.networks
from wavelens.radar.extraction import extract
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording
from wavelens.wave_height.records import Labelled
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.train import train

station, settings = Station(Site(), RadarSettings(cells=32, frames=16)), ExtractSettings()
labelled = []
for hs in range(1, 7):
    sea = SeaState(hs=hs, tp=8, direction=90)
    recording = Recording(np.datetime64(hs, "h"), sea, station, (0,))
    zones = [extract(recording.sequence(2), settings, 39)]
    labelled.append(Labelled(zones, hs, hs, "train" if hs % 3 else "validation"))
_, history = train(labelled, replace(PRESETS["default"], pretrain_below=0), station, settings)
assert history[-1].loss < history[0].loss
"""


@pytest.mark.slow
def test_physics_and_training_need_only_pytorch_and_scipy():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
