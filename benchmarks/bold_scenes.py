"""The fixed test: scenes by the simulator of release 0.1.1, which no training draws from."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

RELEASE = "fb258d2"
SIMULATE = """
import sys
from pathlib import Path
import numpy as np
from wavelens.sar.simulator import simulate_scenes
from wavelens.sar.simulator.canvas import Canvas
from wavelens.sar.simulator.sea import Sea, observe
from wavelens.sar.simulator.solitons import draw_packet

folder, seed, scenes = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
simulate_scenes(folder, scenes, seed)
canvas, lone = Canvas(512, np.random.default_rng(2024 + seed)), []
while len(lone) < 100:
    sea = Sea.draw(canvas)
    packet = draw_packet(canvas, sea.clutter_db)
    if packet.crests >= 3:
        lone.append((*observe(canvas, sea, [packet]), packet.gaps.mean(), packet.heading))
np.savez(folder / "packets.npz", *map(np.array, zip(*lone)))
"""


def bold_scenes(scratch: Path, seed: int = 0, count: int = 240) -> Path:
    """A folder of images/ and masks/, and packets.npz with 100 scenes of one packet each."""
    folder, source = scratch / f"bold_{seed}", scratch / RELEASE
    if not (folder / "packets.npz").exists():
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(source, filter="data")
        command = [sys.executable, "-c", SIMULATE, folder, str(seed), str(count)]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source / "src")}, check=True)
    return folder
