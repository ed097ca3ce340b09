"""Bare arrays: .npy and .npz cubes, and folders of image frames.

They hold no geometry, so that comes from the settings; their date and zone come from their names.
"""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from wavelens.common.arrays import Array
from wavelens.errors import BadFileError
from wavelens.radar.formats.source import MIN_CELLS, Source, Station, check_size
from wavelens.radar.sequence import ImageSequence, centred_axis

DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)-?(\d\d)-?(\d\d)"
    r"[T_ -]?(\d\d)[:_-]?(\d\d)(?:[:_-]?(\d\d)(?:[._]?(\d{3}))?)?"
)
ZONE = re.compile(r"(?<![a-z])z(?:one)?[ _-]?(\d+)", re.IGNORECASE)
UNDATED = np.datetime64("NaT", "ms")


def read_cube(source: Source, station: Station) -> Iterator[ImageSequence]:
    """The one sequence in a .npy or .npz file."""
    path = source.path
    member, shape = _find_cube(path)
    order = [station.radar.arrays.axis_names.index(axis) for axis in ("time", "y", "x")]
    shape = tuple(shape[axis] for axis in order)
    check_size(path, shape)

    def load() -> Array:
        if member is None:
            return np.asarray(np.load(path, allow_pickle=False)).transpose(order)
        with np.load(path, allow_pickle=False) as archive:
            return np.asarray(archive[member]).transpose(order)

    seconds = np.arange(shape[0]) * _setting(path, station, "rotation_time_s")
    yield _placed(path, station, date_in(path.name), seconds, shape, load)


def read_images(source: Source, station: Station) -> Iterator[ImageSequence]:
    """The one sequence in a folder of frames, ordered by the times or numbers in their names."""
    from PIL import Image

    folder = source.path
    check_size(folder, (len(source.files), MIN_CELLS, MIN_CELLS))  # their number, for a start
    dates = np.array([date_in(file.name) for file in source.files])
    if not np.isnat(dates).any() and len(set(dates)) == len(dates):
        order, start = np.argsort(dates), dates.min()
        seconds = (dates[order] - start) / np.timedelta64(1, "s")
    else:
        # The numbers count frames, or milliseconds, or anything else: only their gaps matter.
        numbers = _frame_numbers(source)
        order = np.argsort(numbers)
        start = date_in(f"{folder.absolute().name} {source.files[0].name}")
        turns = (numbers[order] - numbers.min()) / np.median(np.diff(numbers[order]))
        seconds = turns * _setting(folder, station, "rotation_time_s")

    with Image.open(source.files[0]) as first:
        shape = (len(order), first.height, first.width)
    check_size(folder, shape)

    def load() -> Array:
        frames = np.empty(shape, np.float32)
        for frame, index in zip(frames, order, strict=True):
            with Image.open(source.files[index]) as image:
                if (image.height, image.width) != shape[1:]:
                    cause = f"{source.files[index].name} differs in size from the other frames"
                    raise BadFileError(folder, cause, "Keep one recording's frames in a folder")
                frame[:] = np.asarray(image.convert("F"))
        return frames

    yield _placed(folder, station, start, seconds, shape, load)


def _placed(
    path: Path,
    station: Station,
    start: np.datetime64,
    seconds: Array,
    shape: tuple[int, ...],
    load: Callable[[], Array],
) -> ImageSequence:
    """Centre the array on the zone in its name or its folder's, or else on the first zone."""
    zones = station.radar.zones
    named = ZONE.search(path.absolute().name) or ZONE.fullmatch(path.absolute().parent.name)
    number = int(named[1]) if named else min(zones)
    if number not in zones:
        raise BadFileError(path, f"zone {number} has no place", "Add it to radar.zones")
    east, north = zones[number].centre_m
    cell_size_m = _setting(path, station, "cell_size_m")
    y, x = centred_axis(north, shape[1], cell_size_m), centred_axis(east, shape[2], cell_size_m)
    northward = -1 if station.radar.arrays.first_row == "north" else 1
    return ImageSequence(start, seconds, y, x, lambda: load()[:, ::northward], number)


def _setting(path: Path, station: Station, name: str) -> float:
    value: float | None = getattr(station.radar.arrays, name)
    if value is None:
        remedy = (
            "Give --cell-size and --rotation-time, "
            "or set cell_size_m and rotation_time_s under radar.arrays in params.yaml"
        )
        raise BadFileError(path, f"it does not say its {name}", remedy)
    return value


def date_in(name: str) -> np.datetime64:
    match = DATE.search(name)
    if not match:
        return UNDATED
    try:
        return np.datetime64("{}-{}-{}T{}:{}:{}.{}".format(*match.groups("00")), "ms")
    except ValueError:
        return UNDATED  # a long number that only looks like a date


def _frame_numbers(source: Source) -> Array:
    """The number in the names that differs from frame to frame."""
    fields = [re.findall(r"\d+(?:\.\d+)?", file.stem)[::-1] for file in source.files]
    for column in zip(*fields, strict=False):
        if len(set(map(float, column))) == len(fields):
            return np.array(column, float)
    cause = "the names of its images do not give their order"
    raise BadFileError(source.path, cause, "Put a time or a frame number in each name")


def _find_cube(path: Path) -> tuple[str | None, tuple[int, ...]]:
    """The one 3-D array's name within an archive, and its shape, from the headers alone."""
    shapes: dict[str | None, tuple[int, ...]] = {}
    if path.suffix.lower() == ".npz":
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                with archive.open(member) as stream:
                    shapes[member] = _numeric_shape(path, stream)
    else:
        with path.open("rb") as stream:
            shapes[None] = _numeric_shape(path, stream)
    cubes = [(name, shape) for name, shape in shapes.items() if len(shape) == 3]
    if len(cubes) != 1:
        cause = f"it holds {len(cubes)} three-dimensional arrays of real numbers"
        raise BadFileError(path, cause, "Save one cube a file")
    return cubes[0]


def _numeric_shape(path: Path, stream: IO[bytes]) -> tuple[int, ...]:
    npy = np.lib.format
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        remedy = (
            "If you trust it, load it with numpy.load(..., allow_pickle=True).item() "
            "and save the cube alone with numpy.save"
        )
        raise BadFileError(path, "it is pickled, and pickles can run code", remedy)
    return shape if dtype.kind in "uif" else ()
