"""Predictions as CSV or CF netCDF."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wavelens import __version__
from wavelens.files import replacing, write_csv
from wavelens.qartod import FAIL, PASS, SUSPECT

ATTRIBUTES: dict[str, dict[str, Any]] = {
    "time": {"standard_name": "time", "long_name": "start of the recording"},
    "zone": {"long_name": "zone number"},
    "hs": {
        "standard_name": "sea_surface_wave_significant_height",
        "units": "m",
        "ancillary_variables": "quality",
    },
    "quality": {
        "standard_name": "aggregate_quality_flag",
        "flag_values": np.array([PASS, SUSPECT, FAIL], np.int32),
        "flag_meanings": "pass suspect fail",
    },
    "reason": {"long_name": "what lowered the quality"},
    "zones": {"long_name": "number of zones averaged", "units": "1"},
    "simulated": {"long_name": "whether the model or the recording is simulated"},
}


def write_predictions(table: pd.DataFrame, path: Path) -> None:
    if path.suffix.lower() != ".nc":
        write_csv(table, path)
        return
    table = table.assign(time=table.time.dt.tz_localize(None))
    keys = [name for name in ("time", "zone") if name in table]
    # A zone that a recording lacks is a hole in the (time, zone) grid.
    holes = {"quality": FAIL, "reason": "not recorded", "simulated": bool(table.simulated.any())}
    dataset = table.drop_duplicates(keys).set_index(keys).to_xarray()
    for name, value in holes.items():
        dataset[name] = dataset[name].fillna(value).astype(type(value))
    for name, variable in dataset.variables.items():
        variable.attrs = ATTRIBUTES[name]
        if name in ("zone", "zones", "quality"):
            variable.encoding["dtype"] = "int32"
    dataset.time.encoding = {
        "units": "seconds since 1970-01-01",
        "dtype": "float64",
        "_FillValue": None,
    }
    dataset.attrs = {
        "Conventions": "CF-1.11",
        "title": "Sea state from X-band radar" + (" (simulated)" if table.simulated.any() else ""),
        "history": f"Made by wavelens {__version__}",
    }
    with replacing(path) as scratch:
        dataset.to_netcdf(scratch)
