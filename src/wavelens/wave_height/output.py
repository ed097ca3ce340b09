"""Predictions as CSV or CF netCDF."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wavelens import __version__
from wavelens.files import replacing, write_csv
from wavelens.qartod import FAIL, NAMES
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ, SHAPE

if TYPE_CHECKING:
    import xarray as xr

# The long name, the units and the standard name. `efth`, `freq` and `dir` are wavespectra's names.
VARIABLES = {
    "time": ("start of the recording", None, "time"),
    "zone": ("zone number", None, None),
    "hs": ("significant wave height", "m", "sea_surface_wave_significant_height"),
    "hs_low": ("lower end of the 90% interval of hs", "m", None),
    "hs_high": ("upper end of the 90% interval of hs", "m", None),
    "tp": ("peak period", "s", "sea_surface_wave_period_at_variance_spectral_density_maximum"),
    "direction": (
        "mean wave direction at the peak",
        "degree",
        "sea_surface_wave_from_direction_at_variance_spectral_density_maximum",
    ),
    "current_speed": ("surface current speed", "m s-1", "sea_water_speed"),
    "current_direction": ("surface current direction", "degree", "sea_water_velocity_to_direction"),
    "quality": ("QARTOD quality flag", None, "aggregate_quality_flag"),
    "reason": ("what lowered the quality", None, None),
    "zones": ("number of zones used", "1", None),
    "simulated": ("whether the model or the recording is simulated", None, None),
    "efth": (
        "directional wave spectrum, scaled to hs",
        "m2 s degree-1",
        "sea_surface_wave_directional_variance_spectral_density",
    ),
    "freq": ("intrinsic frequency", "Hz", "sea_surface_wave_frequency"),
    "dir": ("wave direction", "degree", "sea_surface_wave_from_direction"),
}
MORE: dict[str, dict[str, Any]] = {
    "time": {"units_metadata": "leap_seconds: none"},
    "hs": {"ancillary_variables": "hs_low hs_high quality"},
    "quality": {
        "flag_values": np.array(list(NAMES), np.int32),
        "flag_meanings": " ".join(NAMES.values()),
    },
}


def write_predictions(table: pd.DataFrame, path: Path) -> None:
    if path.suffix.lower() != ".nc":
        write_csv(table, path)
        return
    with replacing(path) as scratch:
        to_dataset(table).to_netcdf(scratch)


def to_dataset(table: pd.DataFrame) -> "xr.Dataset":
    simulated = bool(table.simulated.any())
    keys = [name for name in ("zone", "time") if name in table]
    table = table.assign(time=table.time.dt.tz_localize(None)).drop_duplicates(keys)
    dataset: xr.Dataset = table.set_index(keys).to_xarray()
    # A zone that a recording lacks is a hole in the (zone, time) grid.
    for name, value in {"quality": FAIL, "reason": "not recorded", "simulated": simulated}.items():
        dataset[name] = dataset[name].fillna(value).astype(type(value))
    if "spectrum" in table:
        spectra = [np.broadcast_to(each, SHAPE) for each in dataset.spectrum.to_numpy().ravel()]
        efth = np.array(spectra, np.float32).reshape(*dataset.spectrum.shape, *SHAPE)
        dataset = dataset.drop_vars("spectrum").assign(efth=([*keys, "freq", "dir"], efth))
        dataset = dataset.assign_coords(freq=FREQUENCIES_HZ, dir=DIRECTIONS_DEG)

    for key, variable in dataset.variables.items():
        described = zip(("long_name", "units", "standard_name"), VARIABLES[str(key)], strict=True)
        variable.attrs = {name: text for name, text in described if text} | MORE.get(str(key), {})
        if key in ("zone", "zones", "quality"):
            variable.encoding["dtype"] = "int32"
        if key in dataset.coords:
            variable.encoding["_FillValue"] = None
    dataset.time.encoding |= {"units": "seconds since 1970-01-01", "dtype": "float64"}
    dataset.attrs = {
        "Conventions": "CF-1.11",
        "title": "Sea state from X-band radar" + " (simulated)" * simulated,
        "history": f"Made by wavelens {__version__}",
    }
    return dataset
