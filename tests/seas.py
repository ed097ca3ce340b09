"""Seas with known answers, and files that hold them."""

from dataclasses import replace

import numpy as np
import xarray as xr

from wavelens.cache import Cache
from wavelens.common.files import list_files
from wavelens.radar.archive import Archive
from wavelens.radar.extraction import extract
from wavelens.radar.formats.source import Station
from wavelens.radar.sequence import ImageSequence, centred_axis
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording

START = np.datetime64("2024-03-01T06:00:00", "ms")
SITE = Site(antenna_height_m=50, depth_m=39)
PAPER = Station(SITE, RadarSettings())
SMALL = Station(SITE, RadarSettings(cells=64, frames=32))
ROUGH = SeaState(hs=2.5, tp=8.5, direction=80, wind_direction=80)


def plane_wave(kx, ky, omega, seconds, y, x):
    return 100 + 20 * np.cos(kx * x + ky * y[:, None] - omega * seconds[:, None, None])


def sequence_of(frames, seconds=None, cell_size_m=7.5):
    seconds = np.arange(len(frames)) * 2.5 if seconds is None else seconds
    y = centred_axis(0, frames.shape[1], cell_size_m)
    x = centred_axis(2000, frames.shape[2], cell_size_m)
    return ImageSequence(START, seconds, y, x, lambda: frames, zone=2)


def simulated(sea=ROUGH, zone=2, station=SMALL, seed=0, fault=""):
    return Recording(START, sea, station, (seed,), fault=fault).sequence(zone)


def record_of(sequence, depth_m=SITE.depth_m, **changes):
    return extract(replace(sequence, **changes), ExtractSettings(), depth_m)


def dataset_of(sequence):
    times = sequence.start + (sequence.seconds * 1e9).round().astype("m8[ns]")
    return xr.Dataset(
        {"backscatter_amplitude": (("time", "y", "x"), sequence.load())},
        {"time": times, "y": sequence.y, "x": sequence.x},
        {"zone": sequence.zone},
    )


def read_records(*paths, station=PAPER):
    """The records and the faults of files and folders."""
    archive = Archive(station, Cache())
    sources = archive.sources(list_files(paths))
    return [record for _, record in archive.extract(sources, ExtractSettings())], archive.faults
