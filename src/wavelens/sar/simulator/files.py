"""Simulated scenes and their masks, as georeferenced files."""

from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
from rasterio import Affine

from wavelens.common.parallel import parallel_map
from wavelens.sar.rasters import new_geotiff, write_geotiff
from wavelens.sar.simulator.canvas import PIXEL_SIZE_M, Canvas
from wavelens.sar.simulator.scene import simulate_scene

SIZE_PX = 512
FIRST_PASS = datetime(2015, 1, 1, 10, tzinfo=UTC)
PACKET_COUNTS = (3, 1, 5, 0)  # taken in turn, so that a quarter of the scenes hold no wave
OPEN_SEA = {  # in the northern South China Sea
    "crs": "EPSG:32650",
    "transform": Affine(PIXEL_SIZE_M, 0, 600_000, 0, -PIXEL_SIZE_M, 2_200_000),
}


def simulate_scenes(raw_sar: Path, count: int, seed: int) -> None:
    """Write `count` scenes to raw_sar/images, and their masks to raw_sar/masks."""
    for folder in ("images", "masks"):
        (raw_sar / folder).mkdir(parents=True, exist_ok=True)
    write = partial(_write_scene, raw_sar, seed)
    list(parallel_map(write, range(count), "Simulating SAR scenes"))


def _write_scene(raw_sar: Path, seed: int, number: int) -> None:
    canvas = Canvas(SIZE_PX, np.random.default_rng([seed, number]))
    pixels, truth = simulate_scene(canvas, PACKET_COUNTS[number % len(PACKET_COUNTS)])
    name = f"simulated_{seed}_{number:04d}.tif"
    time = FIRST_PASS + timedelta(days=number + seed % 50 * 250)  # a day is an acquisition
    with new_geotiff(
        raw_sar / "images" / name, (1, *pixels.shape), pixels.dtype, OPEN_SEA, True
    ) as tif:
        tif.write(pixels, 1)
        tif.update_tags(ACQUISITION_START_TIME=f"{time:%Y-%m-%dT%H:%M:%S.%f}")
    write_geotiff(raw_sar / "masks" / name, truth.waves.astype(np.uint8), OPEN_SEA, simulated=True)
