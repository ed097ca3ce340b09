"""Point extraction against the plain recipe: float64 numpy.fft.fftn, then the top N.

Run `python benchmarks/points.py`. It simulates its own files unless given a folder of them.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from wavelens.radar.extraction import extract
from wavelens.radar.formats.source import Source
from wavelens.radar.reader import read_sequences
from wavelens.radar.spectrum import compute_spectrum
from wavelens.settings import Params
from wavelens.wave_height.simulate import Campaign, simulate_site

PARAMS = Params()
COUNT = PARAMS.extract.points
WAVELENS = Path(sys.executable).with_name("wavelens")


def plain_powers(frames: np.ndarray, rotation_time_s: float) -> np.ndarray:
    frames = frames.astype(np.float64)
    frames = np.minimum(frames, 10 * frames.mean(axis=(1, 2), keepdims=True))
    power = np.abs(np.fft.fftn(frames)) ** 2 / frames.size**2
    omega = 2 * np.pi * np.fft.fftfreq(len(frames), rotation_time_s)
    ranked = power[omega > PARAMS.extract.min_omega_rad_s].ravel()
    strongest = np.argpartition(ranked, -COUNT)[-COUNT:]
    return np.sort(ranked[strongest])[::-1]


def in_memory(files: list[Path]) -> None:
    sequences = []
    for file in files:
        for sequence in read_sequences(Source("netcdf", (file,)), PARAMS.station):
            frames = sequence.load()
            sequences.append(replace(sequence, load=lambda frames=frames: frames))

    def plain(sequence):
        return plain_powers(sequence.load(), sequence.grid.rotation_time_s)

    def points(sequence):
        spectrum = compute_spectrum(sequence.load(), sequence.seconds, sequence.grid)
        return spectrum.split(PARAMS.extract.min_omega_rad_s)[1].strongest(COUNT)[:, 3]

    def whole_record(sequence):
        return extract(sequence, PARAMS.extract, PARAMS.site.depth_m)

    np.testing.assert_allclose(points(sequences[0]), plain(sequences[0]), rtol=1e-3)
    seconds = {method: [] for method in (plain, points, whole_record)}
    with threadpool_limits(1):
        for _ in range(5):
            for method, times in seconds.items():
                started = time.perf_counter()
                for sequence in sequences:
                    method(sequence)
                times.append((time.perf_counter() - started) / len(sequences))
    plain_s, points_s, record_s = (np.median(times) for times in seconds.values())
    print(f"In memory, one core: plain {plain_s * 1e3:.1f} ms a sequence")
    for name, ours_s in (("points", points_s), ("with repair and context", record_s)):
        print(f"  {name}: {ours_s * 1e3:.1f} ms, {plain_s / ours_s:.1f}x")


def from_files(files: list[Path], scratch: Path) -> None:
    started = time.perf_counter()
    for file in files:
        with xr.open_dataset(file) as dataset:
            plain_powers(dataset.backscatter_amplitude.to_numpy(), 2.5)
    plain_s = time.perf_counter() - started

    project = scratch / "project"
    subprocess.run([WAVELENS, "init", project], check=True, capture_output=True)
    started = time.perf_counter()
    command = [WAVELENS, "points", *files, "--out", "points.parquet"]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    ours_s = time.perf_counter() - started
    print(f"From {len(files)} files: a plain loop {plain_s:.1f} s")
    print(f"  wavelens points, cold and uncached: {ours_s:.1f} s, {plain_s / ours_s:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if folder is None:
            simulate_site(Campaign(recordings=334), PARAMS, scratch, scratch / "truth")
            folder = scratch / "radar"
        files = sorted(folder.absolute().glob("*.nc"))[:1000]
        in_memory(files[::50])
        from_files(files, scratch)


if __name__ == "__main__":
    main()
