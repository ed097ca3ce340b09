"""`wavelens segment` on a scene of Sentinel-1's full size, and on many small ones."""

import shutil
from argparse import Namespace
from pathlib import Path

import numpy as np
import rasterio
from pyproj import Geod
from rasterio import Affine
from rasterio.control import GroundControlPoint

from benchmarks.projects import run
from wavelens.sar.rasters import write_geotiff
from wavelens.sar.simulator.canvas import Canvas
from wavelens.sar.simulator.scene import observe, simulate_scene
from wavelens.sar.simulator.sea import Sea
from wavelens.sar.simulator.wave_fields import draw_packets

HEIGHT, WIDTH, PIXEL_M = 16685, 25788, 10


def write_whole_scene(path: Path) -> None:
    """Uncompressed lines with control points, as in a GRD product, in the South China Sea."""
    canvas = Canvas(3456, np.random.default_rng(0))
    sea = Sea.draw(canvas)
    power, _ = observe(canvas, sea, draw_packets(canvas, sea.clutter(canvas), 16))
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


def write_small_scenes(folder: Path, count: int) -> None:
    """Of 256 pixels a side, scattered over the northern South China Sea through a year."""
    folder.mkdir()
    for number in range(count):
        canvas = Canvas(256, np.random.default_rng([9, number]))
        east, north = canvas.uniform(5e5, 9e5), canvas.uniform(2.1e6, 2.45e6)
        place = {"crs": "EPSG:32650", "transform": Affine(75, 0, east, 0, -75, north)}
        name = f"s{number:03}_2020{number % 12 + 1:02}15T100000.tif"
        write_geotiff(folder / name, simulate_scene(canvas, number % 3)[0], place, simulated=True)


def main(options: Namespace) -> None:
    folder = options.scratch / "surveys"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    whole, small = options.scratch / "whole_scene.tif", options.scratch / "small_scenes"
    if not whole.exists():
        write_whole_scene(whole)
    if not small.exists():
        write_small_scenes(small, 501)
    scenes, model = sorted(small.iterdir()), ["--model", options.model] if options.model else []
    runs = {
        "A whole scene": ([whole], "whole"),
        "One small scene": (scenes[500:], "one"),
        "93 small scenes": (scenes[:93], "survey"),
        "407 more": (scenes[:500], "survey"),
        "One more, into that survey of 500": (scenes[500:], "survey"),
    }
    for what, (files, out) in runs.items():
        seconds, gigabytes, _ = run(folder, "wavelens", "segment", *files, "--out", out, *model)
        print(f"{what}: {seconds:.1f} s, {gigabytes:.2f} GB", flush=True)
