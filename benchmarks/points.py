"""Point extraction against the plain recipe: float64 numpy.fft.fftn, then the top N."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from benchmarks.projects import new_project, run
from benchmarks.timing import compare, seconds_of, side_by_side
from wavelens.pipeline.simulated_site import Campaign, simulate_site
from wavelens.radar.extraction import extract
from wavelens.radar.formats.source import Source
from wavelens.radar.reader import read_sequences
from wavelens.radar.spectrum import compute_spectrum
from wavelens.settings import Params

PARAMS = Params()
COUNT = PARAMS.extract.points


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
    ways = [lambda way=way: list(map(way, sequences)) for way in (plain, points, whole_record)]
    with threadpool_limits(1):
        plain_s, points_s, record_s = np.divide(side_by_side(*ways), len(sequences))
    compare("A sequence's points, in memory on one core", plain_s, points_s)
    compare("The whole record, with repairs, depth, current and features", plain_s, record_s)


def from_files(files: list[Path], project: Path) -> None:
    def plain() -> None:
        for file in files:
            with xr.open_dataset(file) as dataset:
                plain_powers(dataset.backscatter_amplitude.to_numpy(), 2.5)

    ours_s = run(project, "wavelens", "points", *files, "--out", "points.parquet")[0]
    compare(f"From {len(files)} files, cold and uncached", seconds_of(plain), ours_s)


def main(options: Namespace) -> None:
    project = new_project(options.scratch / "points")
    simulate_site(Campaign(recordings=334), PARAMS, project, project / "truth")
    files = sorted((project / "radar").iterdir())[:1000]
    in_memory(files[::50])
    from_files(files, project)
