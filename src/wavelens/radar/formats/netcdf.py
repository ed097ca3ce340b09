"""CF netCDF in SOMaR's layouts: `radar_cartesian`, the native one, and regular polar scans."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from wavelens.common.arrays import Array
from wavelens.common.files import replacing
from wavelens.errors import BadFileError
from wavelens.radar.formats.source import MAX_SAMPLES, Source, Station, check_size
from wavelens.radar.sequence import UNNUMBERED, ImageSequence

Variable = Any

DATA_NAMES = ("backscatter_amplitude", "backscatter_power", "polar_amp")
STANDARD_NAMES = {"projection_x_coordinate": "x", "projection_y_coordinate": "y", "time": "time"}
METRES = {"m": 1, "meter": 1, "metre": 1, "km": 1e3, "kilometer": 1e3, "kilometre": 1e3}
DEGREES = {"degree": 1, "deg": 1, "rad": 180 / np.pi, "radian": 180 / np.pi}
SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1.0, "sec": 1, "s": 1}
SECONDS |= {"ms": 1e-3, "millisecond": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9}
LARGEST_ZONE_SAMPLES = 2**25  # 128 frames of 512 x 512 cells
FIX_COORDINATES = "Write its coordinates as docs/radar.md describes"


def read(source: Source, station: Station) -> Iterator[ImageSequence]:
    """A file's sequences: the one zone that it holds, or the zones that are cut from it."""
    path = source.path
    with netCDF4.Dataset(path.absolute()) as file:
        name = next((name for name in DATA_NAMES if name in file.variables), None)
        if name is None:
            cause = f"it has no variable {' or '.join(DATA_NAMES[:2])}"
            raise BadFileError(path, cause, "If it is radar data, rename its image variable")
        data = file[name]
        axes = {_role(file, name): name for name in data.dimensions if name in file.variables}
        polar = "range" in axes
        roles = ("time", "azimuth", "range") if polar else ("time", "y", "x")
        if set(axes) != set(roles) or data.ndim != len(roles):
            cause = f"{name} lacks the coordinates (time, y, x) or (time, azimuth, range)"
            raise BadFileError(path, cause, FIX_COORDINATES)
        order = [data.dimensions.index(axes[role]) for role in roles]
        shape = tuple(data.shape[axis] for axis in order)
        check_size(path, shape, MAX_SAMPLES)
        if file.data_model.startswith("NETCDF3"):
            _check_whole(path, file)

        time, rows, columns = (file[axes[role]] for role in roles)
        start, seconds, frame_order = _timeline(path, time)
        row_values, row_order = _even_axis(path, rows, DEGREES if polar else METRES)
        column_values, column_order = _even_axis(path, columns, METRES)

        start += np.timedelta64(round(1000 * _correction(file, "time_correction")), "ms")
        range_correction_m = _correction(file, "range_correction")

        def load(rows: slice = slice(None), columns: slice = slice(None)) -> Array:
            parts = [
                slice(None),
                _within(rows, row_order, shape[1]),
                _within(columns, column_order, shape[2]),
            ]
            values = _values(data, tuple(parts[order.index(axis)] for axis in range(3)))
            return values.transpose(order)[frame_order][:, row_order, column_order]

        marks = {"simulated": _flag(file, "simulated"), "moving": _flag(file, "platform_is_mobile")}
        if not polar:
            zone = re.search(r"\d+", str(getattr(file, "zone", "")))
            number = int(zone[0]) if zone else UNNUMBERED
            images = ImageSequence(start, seconds, row_values, column_values, load, number, **marks)
            y_bearing_deg = _y_bearing_deg(file) + station.radar.bearing_offset_deg
            yield from _zones(path, images, load, y_bearing_deg, range_correction_m, station)
            return

        from wavelens.radar.polar import PolarGrid, zones_of_scans  # scipy.sparse is slow to load

        grid = PolarGrid(
            *_spacing(row_values + _bearing_offset_deg(file)),
            *_spacing(column_values + range_correction_m),
            station.site.antenna_height_m or 0,
        )
        yield from zones_of_scans(load, grid, station.radar, start, seconds, **marks)


def _zones(
    path: Path,
    images: ImageSequence,
    window: Callable[[slice, slice], Array],
    y_bearing_deg: float,
    range_correction_m: float,
    station: Station,
) -> list[ImageSequence]:
    """A Cartesian file is one zone, unless it lies around the antenna or is far too large."""
    grid = images.grid
    too_large = len(images.seconds) * grid.ny * grid.nx > LARGEST_ZONE_SAMPLES
    whole = too_large or (grid.holds_antenna and images.zone == UNNUMBERED)
    if not (whole or y_bearing_deg or range_correction_m):
        return [images]
    from wavelens.radar.footprint import Footprint  # scipy.ndimage is slow to load

    footprint = Footprint(images, window, y_bearing_deg, range_correction_m)
    zones = list(footprint.zones(station.radar)) if whole else []
    if too_large and not zones:
        cause = f"its {grid} are too many for one zone, and none of radar.zones lies within it"
        raise BadFileError(path, cause, "Set radar.zones in params.yaml")
    return zones or [footprint.upright()]


def write(
    path: Path,
    images: Array,
    start: np.datetime64,
    seconds: Array,
    axes: dict[str, Array],
    attributes: dict[str, str | int],
) -> None:
    """Write images as CF netCDF. `axes` is y and x in metres, or azimuth and range."""
    product = "radar_cartesian" if "x" in axes else "radar_polar_regularized"
    units = {"time": f"seconds since {start}Z".replace("T", " "), "azimuth": "degree"}
    with replacing(path) as scratch, netCDF4.Dataset(scratch, "w") as file:
        file.setncatts({"Conventions": "CF-1.11", "product_type": product, **attributes})
        for name, values in {"time": seconds, **axes}.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
            file[name].units = units.get(name, "m")
        data = file.createVariable(DATA_NAMES[0], images.dtype, ("time", *axes), fill_value=False)
        data.setncatts({"long_name": "radar backscatter", "units": "1"})
        data[:] = images


def _role(file: netCDF4.Dataset, dimension: str) -> str:
    if dimension.lower() in ("time", "y", "x", "azimuth", "range"):
        return dimension.lower()
    variable = file[dimension]
    if " since " in str(getattr(variable, "units", "")):
        return "time"
    axis = str(getattr(variable, "axis", dimension)).lower()
    return STANDARD_NAMES.get(getattr(variable, "standard_name", ""), axis)


def _flag(file: netCDF4.Dataset, name: str) -> bool:
    value = file[name][...] if name in file.variables else getattr(file, name, "")
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def _check_whole(path: Path, file: netCDF4.Dataset) -> None:
    """The classic format reads a cut-off end as zeros, with no error."""
    if path.stat().st_size < sum(v.size * v.dtype.itemsize for v in file.variables.values()):
        raise EOFError("it ends early")


def _within(wanted: slice, order: slice, count: int) -> slice:
    """Where a part of an axis in increasing order lies in the file."""
    first, end, _ = wanted.indices(count)
    return slice(first, end) if order.step == 1 else slice(count - end, count - first)


def _values(variable: Variable, part: Any = ...) -> Array:
    """Unpacked, with NaN for fill values. In plain bytes, 255 is a bright echo and not a hole."""
    declares_holes = not {"_FillValue", "missing_value"}.isdisjoint(variable.ncattrs())
    variable.set_auto_mask(declares_holes or (variable.ndim > 1 and variable.dtype.itemsize > 1))
    variable.set_always_mask(False)
    values = variable[part]
    if variable.ndim > 1 and values.dtype == np.float64:
        values = values.astype(np.float32)
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(np.result_type(values.dtype, np.float32)), np.nan)
    return np.asarray(values)


def _scale(path: Path, variable: Variable, unit: str, known: dict[str, float]) -> float:
    unit = unit.strip().lower()
    scale = known.get(unit) or known.get(unit.removesuffix("s"))
    if scale is None:
        raise BadFileError(path, f"{variable.name} is in unknown units, {unit!r}", FIX_COORDINATES)
    return scale


def _timeline(path: Path, time: Variable) -> tuple[np.datetime64, Array, Array | slice]:
    """The start, the seconds since, and which frames those are."""
    unit, _, epoch = str(getattr(time, "units", "")).partition(" since ")
    values = _values(time)
    if not epoch or not np.isfinite(values).all():
        raise BadFileError(path, "its times are missing or have no date", FIX_COORDINATES)
    scale = _scale(path, time, unit, SECONDS)
    times, frames = np.unique(values, return_index=True)
    if len(times) < len(values) * 0.75:
        raise BadFileError(path, "its times repeat", "Store time in float64, one value a frame")
    start = _epoch(epoch) + np.timedelta64(round(float(times[0]) * scale * 1e6), "us")
    start = (start + np.timedelta64(500, "us")).astype("M8[ms]")
    in_order = np.array_equal(times, values)
    return start, (times - times[0]) * float(scale), slice(None) if in_order else frames


@lru_cache
def _epoch(text: str) -> np.datetime64:
    moments: Any = netCDF4.num2date([0], f"seconds since {text}", "proleptic_gregorian")
    return np.datetime64(str(moments[0]), "us")


def _even_axis(path: Path, variable: Variable, units: dict[str, float]) -> tuple[Array, slice]:
    """The coordinate in increasing order, and the slice that puts the data in that order."""
    unit = str(getattr(variable, "units", next(iter(units))))
    values = _values(variable).astype(float) * _scale(path, variable, unit, units)
    if units is DEGREES:
        values = np.unwrap(values, period=360)
    order = slice(None, None, 1 if values[-1] > values[0] else -1)
    steps = np.diff(values[order])
    if not steps.min() > steps.max() * 0.95:
        cause = f"{variable.name} is not evenly spaced"
        raise BadFileError(path, cause, "Resample it onto a regular grid")
    return values[order], order


def _spacing(axis: Array) -> tuple[float, float, int]:
    return float(axis[0]), float(axis[-1] - axis[0]) / (len(axis) - 1), len(axis)


def _stated(file: netCDF4.Dataset, name: str) -> Array:
    """A variable in any group, or an attribute; 0 where there is neither."""
    holder = next(
        (group for group in (file, *file.groups.values()) if name in group.variables), None
    )
    return np.asarray(
        _values(holder[name]) if holder is not None else getattr(file, name, 0), float
    )


def _correction(file: netCDF4.Dataset, name: str) -> float:
    """What is to be added to the file's ranges, in metres, or to its times, in seconds."""
    stated = _stated(file, name)
    return float(np.nanmean(stated)) if np.isfinite(stated).any() else 0.0


def _bearing_offset_deg(file: netCDF4.Dataset) -> float:
    """True bearing = azimuth + azimuth_correction + heading."""
    terms = (np.radians(_stated(file, name)) for name in ("azimuth_correction", "heading"))
    return float(sum(np.angle(np.nansum(np.exp(1j * angles)), deg=True) for angles in terms))


def _y_bearing_deg(file: netCDF4.Dataset) -> float:
    return float(getattr(file.variables.get("crs"), "azimuth_of_y_axis", 0))
