"""A wave model's grid, such as ERA5's or Copernicus's, at one place."""

import re

import numpy as np
import xarray as xr

from wavelens.buoy.record import ContentError
from wavelens.buoy.settings import BuoySettings

FARTHEST_CELLS = 2  # a coastal site's own cell is often land to the model
_MODELS = re.compile(r"ecmwf|era5|medium-range|hindcast|reanalysis|wavewatch|\bww3|wam\b|\bswan\b")


def is_modelled(dataset: xr.Dataset, heights: xr.DataArray) -> bool:
    described = (dataset.attrs.get(key, "") for key in ("title", "source", "institution"))
    return is_grid(heights) or bool(_MODELS.search(" ".join(map(str, described)).lower()))


def is_grid(heights: xr.DataArray) -> bool:
    axes = _axes(heights)
    return len(axes) == 2 and any(heights.sizes[axis] > 1 for axis in axes)


def at_position(dataset: xr.Dataset, heights: xr.DataArray, settings: BuoySettings) -> xr.Dataset:
    """The nearest cell that is sea."""
    if settings.latitude is None or settings.longitude is None:
        raise ContentError(
            "its wave heights are a grid, not one station's series",
            "Give the place with --latitude and --longitude, or buoy.latitude and buoy.longitude",
        )
    lat, lon = _axes(heights)
    north = dataset[lat].to_numpy() - settings.latitude
    east = (dataset[lon].to_numpy() - settings.longitude + 180) % 360 - 180
    step = max(np.abs(np.diff(each)).min() for each in (north, east) if len(each) > 1)
    rows, columns = (np.flatnonzero(np.abs(a) <= FARTHEST_CELLS * step) for a in (north, east))
    shrink = np.cos(np.radians(settings.latitude))
    cells = sorted((np.hypot(north[i], east[j] * shrink), i, j) for i in rows for j in columns)
    for _, row, column in cells:
        if (heights.isel({lat: row, lon: column}) > 0).any():
            return dataset.isel({lat: row, lon: column})
    raise ContentError(
        f"its grid has no sea near {settings.latitude:g} N, {settings.longitude:g} E",
        "Check buoy.latitude and buoy.longitude, or download a wider area",
    )


def _axes(heights: xr.DataArray) -> list[str]:
    """Its dimensions of latitude and longitude, in that order."""
    names = [str(dim) for dim in heights.dims]
    return [dim for axis in ("lat", "lon") for dim in names if dim.lower().startswith(axis)]
