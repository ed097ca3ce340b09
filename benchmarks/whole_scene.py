"""Time, memory and the effect of the tile grid, on a simulated scene of Sentinel-1's full size."""

import subprocess
import sys
import time

import numpy as np
import rasterio
from pyproj import Geod
from rasterio.control import GroundControlPoint

from wavelens.internal_waves.detector import Detector, wave_mask
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import local_contrast
from wavelens.sar.scene import read_scene
from wavelens.sar.simulator.canvas import Canvas
from wavelens.sar.simulator.sea import Sea, observe
from wavelens.sar.simulator.solitons import draw_packet

HEIGHT, WIDTH, PIXEL_M = 16685, 25788, 10
SEGMENT = """
import re, sys
from pathlib import Path
from wavelens.internal_waves.segment import segment
from wavelens.models.storage import StoredModel
scene, model = map(Path, sys.argv[1:])
print(segment([scene], StoredModel.load(model), scene.parent)[0].T)
print(re.search("VmHWM.*", Path("/proc/self/status").read_text())[0])
"""


def write_scene(path):
    """Uncompressed lines with control points, as in a GRD product, in the South China Sea."""
    canvas = Canvas(3456, np.random.default_rng(0))
    sea = Sea.draw(canvas)
    power, _ = observe(canvas, sea, [draw_packet(canvas, sea.clutter_db) for _ in range(16)])
    y, x = (axis.ravel() for axis in np.mgrid[0 : HEIGHT - 1 : 10j, 0 : WIDTH - 1 : 21j])
    geod = Geod(ellps="WGS84")
    lon, lat, back = geod.fwd(0 * y + 117.5, 0 * y + 18, 0 * y + 350, y * PIXEL_M)
    lon, lat, _ = geod.fwd(lon, lat, back - 90, x * PIXEL_M)
    points = [GroundControlPoint(*point) for point in zip(y, x, lon, lat, strict=True)]
    columns = (np.arange(WIDTH) / 7.5).astype(int)
    place = {"gcps": points, "crs": "EPSG:4326"}
    with rasterio.open(path, "w", "GTiff", WIDTH, HEIGHT, 1, dtype="uint16", **place) as tiff:
        for top in range(0, HEIGHT, 500):
            bottom = min(top + 500, HEIGHT)
            strip = power[(np.arange(top, bottom) / 7.5).astype(int)][:, columns]
            strip *= canvas.rng.standard_gamma(4.4, strip.shape, np.float32) / 4.4
            tiff.write(
                (150 * np.sqrt(strip)).astype("uint16"), 1, window=((top, bottom), (0, WIDTH))
            )


def report(model_folder, scratch):
    path = scratch / "whole_scene.tif"
    if not path.exists():
        scratch.mkdir(parents=True, exist_ok=True)
        write_scene(path)
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", SEGMENT, path, model_folder], check=True)
    print(f"{time.perf_counter() - start:.1f} s, imports included")

    detector = Detector.restore(StoredModel.load(model_folder))
    contrast = local_contrast(read_scene(path, detector.pixel_size_m).pixels, eight_bit=False)
    mask = wave_mask(detector.probability(contrast))
    shifted = {
        "Shifting the tile grid by 64 px": (detector.probability(contrast, shift_px=64), mask),
        "Cropping the scene by 37 px": (detector.probability(contrast[37:, 37:]), mask[37:, 37:]),
    }
    for change, (probability, before) in shifted.items():
        changed = wave_mask(probability) != before
        of_waves = changed.sum() / before.sum()
        print(f"{change} changes {changed.mean():.4%} of the mask ({of_waves:.1%} of its waves)")
