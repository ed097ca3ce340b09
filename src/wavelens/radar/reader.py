"""The one way in for radar data, whatever its format."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from wavelens.common.arrays import Array
from wavelens.errors import BadFileError
from wavelens.radar.formats import arrays, netcdf
from wavelens.radar.formats.source import Source, Station, blaming_file
from wavelens.radar.sequence import UNNUMBERED, ImageSequence
from wavelens.radar.settings import RadarSettings

Reader = Callable[[Source, Station], Iterator[ImageSequence]]

FORMATS = {
    "netcdf": re.compile(r"\.(nc4?|cdf|netcdf)$"),
    "wamos": re.compile(r"\.pol(\.(zst|gz|bz2|xz))?$"),
    "cube": re.compile(r"\.np[yz]$"),
    "images": re.compile(r"\.(png|jpe?g|tiff?|bmp|pgm)$"),
}
REFUSED = {
    re.compile(r"\.df-?047$"): (
        "Miros DF-047 has no public specification",
        "Export it as polar netCDF",
    ),
    re.compile(r"\.(pkl|pickle)$"): (
        "it is pickled, and pickles can run code",
        "If you trust it, load it yourself and save the cube alone with numpy.save",
    ),
    re.compile(r"\.mat$"): (
        "MATLAB files are not read",
        "Load it with scipy.io.loadmat and save the cube with numpy.save",
    ),
    re.compile(""): (
        "its name ends in no radar format",
        "Give netCDF (.nc), WaMoS (.pol), cubes (.npy, .npz) or a folder of image frames",
    ),
}


def format_of(file: Path) -> str:
    name = file.name.lower()
    for format_name, ending in FORMATS.items():
        if ending.search(name):
            return format_name
    raise BadFileError(file, *next(why for ending, why in REFUSED.items() if ending.search(name)))


def is_placed_by_default(file: str, radar: RadarSettings) -> bool:
    """Whether it is a bare array, which holds no range, and nobody has said where the zones lie."""
    places_itself = any(FORMATS[name].search(file.lower()) for name in ("netcdf", "wamos"))
    return not places_itself and radar.zones == RadarSettings().zones


def read_sequences(source: Source, station: Station) -> Iterator[ImageSequence]:
    """Yield a source's sequences. Load each before the next: the file is open only until then."""
    with blaming_file(source.path):
        for sequence in _reader(source.format)(source, station):
            if len(sequence.seconds) < sequence.grid.frames / 2:
                cause = "its times have gaps where over half of the frames should be"
                raise BadFileError(source.path, cause, "Keep one recording in a file or folder")
            load = partial(_load, source.path, sequence.load)
            start = sequence.start - np.timedelta64(round(station.radar.clock_ahead_h * 3600), "s")
            zone = _zone_number(sequence, station.radar)
            yield replace(sequence, start=start, load=load, zone=zone)


def _reader(format_name: str) -> Reader:
    if format_name == "wamos":
        from wavelens.radar.formats import wamos  # slow to load, and most runs need none

        return wamos.read
    if format_name == "netcdf":
        return netcdf.read
    return partial(_turned, arrays.read_cube if format_name == "cube" else arrays.read_images)


def _turned(read: Reader, source: Source, station: Station) -> Iterator[ImageSequence]:
    for images in read(source, station):
        if offset_deg := station.radar.bearing_offset_deg:
            from wavelens.radar.footprint import Footprint  # scipy.ndimage is slow to load

            images = Footprint(images, partial(_window, images.load), offset_deg).upright()
        yield images


def _window(load: Callable[[], Array], rows: slice, columns: slice) -> Array:
    return load()[:, rows, columns]


def _load(path: Path, load: Callable[[], Array]) -> Array:
    with blaming_file(path):
        return np.ascontiguousarray(load())


def _zone_number(sequence: ImageSequence, radar: RadarSettings) -> int:
    placed = (n for n, zone in radar.zones.items() if sequence.grid.is_near(*zone.centre_m))
    return sequence.zone or next(placed, UNNUMBERED)
