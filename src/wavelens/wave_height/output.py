"""Predictions as CSV or CF netCDF."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wavelens import __version__
from wavelens.common.files import replacing, write_csv
from wavelens.common.qartod import FAIL, NAMES
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ, SHAPE
from wavelens.wave_height.columns import COLUMNS, Column

if TYPE_CHECKING:
    import xarray as xr

# `efth`, `freq` and `dir` are wavespectra's names.
VARIABLES = COLUMNS | {
    "efth": Column(
        "directional wave spectrum, scaled to hs",
        "m2 s degree-1",
        "sea_surface_wave_directional_variance_spectral_density",
    ),
    "freq": Column("intrinsic frequency", "Hz", "sea_surface_wave_frequency"),
    "dir": Column("wave direction", "degree", "sea_surface_wave_from_direction"),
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
    """Predictions as a CF dataset over time, and over zones if they have any."""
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
        described = VARIABLES[str(key)]._replace(decimals=None)._asdict().items()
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
