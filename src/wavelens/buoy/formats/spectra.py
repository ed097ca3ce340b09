"""Sea-state parameters from frequency spectra."""

import numpy as np
import xarray as xr


def summarise(density: xr.DataArray, direction: xr.DataArray | None, axis: str) -> xr.Dataset:
    """Hs = 4 sqrt(m0), Tz = sqrt(m0 / m2), and the period and direction of the peak.

    `density` is in m2/Hz along `axis`, whose coordinate is in Hz. A spectrum that lacks bands
    which others in the file have would understate the height, so it gives none.
    """
    density = density.astype("float64").where((density >= 0) & (density != 999))
    density = density.dropna(axis, how="all").sortby(axis)
    frequency = density[axis].astype("float64")
    m0 = density.integrate(axis)
    m2 = (density * frequency**2).integrate(axis)
    at_peak = density == density.max(axis)
    peak = frequency.where(at_peak & (frequency > 0)).min(axis)
    found = xr.Dataset({"hs": 4 * np.sqrt(m0), "tp": 1 / peak, "tz": np.sqrt(m0 / m2)})
    if direction is not None:
        found["direction"] = direction.where(frequency == peak).max(axis)
    return found
