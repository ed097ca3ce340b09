"""CF netCDF: CDIP, Copernicus, NDBC, ERDDAP and others, read by standard names and units."""

import re
import warnings
from collections.abc import Hashable, Iterator

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from wavelens.buoy.files import MAX_BYTES
from wavelens.buoy.flags import COMMON_CODES, FLAG_SUFFIXES, verdict_of
from wavelens.buoy.formats import hindcast, spectra
from wavelens.buoy.names import CHOSEN_BY_USER, Heading, normalise_name, parse_heading
from wavelens.buoy.record import MEASURES, BuoyRecord, ContentError, excerpt, tidy_rows
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.stations import choose_station
from wavelens.buoy.text.dates import plausible
from wavelens.common.qartod import FAIL, PASS

_DENSITY_NAMES = {"spectral_wave_density", "sea_surface_wave_variance_spectral_density"}
# A standard name with one of these overrules a name such as `hs` or `direction`.
_OTHER_QUANTITY = re.compile(r"(?<!and_)swell|wind_wave|maximum_height|sea_water|_to_direction")
_UNWRITTEN = 1e30  # netCDF's default fill value is above this
_FLAG_NAMES = ("status_flag", "quality_flag")


def read_netcdf(content: bytes, settings: BuoySettings) -> BuoyRecord:
    """Read one station's wave parameters, or compute them from its spectra."""
    try:
        with warnings.catch_warnings(), netCDF4.Dataset("buoy", memory=content) as file:
            # Archives bend CF, with two fill values or a repeated dimension, and decode well.
            warnings.simplefilter("ignore")
            store = xr.backends.NetCDF4DataStore(file)  # type: ignore[no-untyped-call]
            dataset = xr.open_dataset(
                store, decode_times=False, decode_timedelta=False, create_default_indexes=False
            )
            return _read(dataset, settings)
    except (OSError, RuntimeError) as error:
        raise ContentError(
            "the netCDF file is damaged or cut short", "Download it again"
        ) from error


def _read(dataset: xr.Dataset, settings: BuoySettings) -> BuoyRecord:
    heights = _candidates(dataset, "hs", settings)
    modelled = bool(heights) and hindcast.is_modelled(dataset, heights[0][0])
    if modelled and hindcast.is_grid(heights[0][0]):
        dataset = hindcast.at_position(dataset, heights[0][0], settings)
        heights = _candidates(dataset, "hs", settings)
    source = heights[0][0] if heights else _spectrum(dataset)
    time = _time_of(source, dataset)
    names = _station_names(dataset, source)
    grid, *_ = xr.broadcast(time, *names)
    if heights:
        found, verdict = _parameters(dataset, grid, settings)
    else:
        found, verdict = _from_spectrum(dataset, source, grid), _verdict(source, dataset)
        verdict = verdict.min([dim for dim in verdict.dims if dim not in grid.dims])

    def flat(array: xr.DataArray) -> np.ndarray:
        return array.broadcast_like(grid).transpose(*grid.dims).to_numpy().ravel()

    rows = pd.DataFrame({name: flat(array).round(4) for name, array in found.items()})
    rows["time"] = plausible(pd.Series(flat(time))).dt.tz_localize("UTC")
    rows["middle_s"], rows["modelled"] = flat(_to_middle_s(time, dataset)), modelled
    verdicts = pd.Series(np.maximum(flat(verdict), flat(_verdict(time, dataset))))
    stations = pd.DataFrame(dict(enumerate(map(flat, names))), index=rows.index)
    keep, station = choose_station(stations, settings)
    loss = None
    if timeless := (rows["time"].isna() & (rows["hs"] > 0) & keep).sum():
        loss = ContentError(f"{timeless} of its heights have no time", "Mend its time variable")
    return BuoyRecord(tidy_rows(rows[keep], verdicts[keep]), station, loss)


def _variables(dataset: xr.Dataset) -> Iterator[xr.DataArray]:
    return (dataset[name] for name in dataset.variables)


def _attribute(array: xr.DataArray, name: str) -> str:
    return str(array.attrs.get(name, "")).strip()


def _load(array: xr.DataArray) -> xr.DataArray:
    if array.nbytes > MAX_BYTES:
        raise ContentError(
            f"{array.name} unpacks to more than {MAX_BYTES // 2**20} MiB", "Split it by year"
        )
    return array.reset_coords(drop=True).load()


def _candidates(
    dataset: xr.Dataset, quantity: str, settings: BuoySettings
) -> list[tuple[xr.DataArray, Heading]]:
    """The variables that hold a quantity, best first."""
    found = []
    for array in _variables(dataset):
        unit, standard = _attribute(array, "units"), _attribute(array, "standard_name")
        by_name = parse_heading(str(array.name), unit, settings.chosen)
        if by_name.rank != CHOSEN_BY_USER and _OTHER_QUANTITY.search(standard):
            continue
        by_attribute = parse_heading(standard or _attribute(array, "long_name"), unit)
        heading = by_name if by_name.quantity else by_attribute
        if heading.quantity == quantity and array.ndim and array.dtype.kind in "fiu":
            found.append((array, heading))

    def order(candidate: tuple[xr.DataArray, Heading]) -> tuple[int, bool]:
        spectral = re.search(r"spectral|m0", _attribute(candidate[0], "long_name"), re.IGNORECASE)
        return candidate[1].rank, not spectral

    return sorted(found, key=order)


def _spectrum(dataset: xr.Dataset) -> xr.DataArray:
    for array in _variables(dataset):
        if _DENSITY_NAMES & {array.name, _attribute(array, "standard_name")}:
            return array
    raise ContentError(
        "no variable is a significant wave height or a wave spectrum: "
        + excerpt(", ".join(map(str, dataset.data_vars)), 120),
        "Give a wave buoy's file, or name the variable with buoy.height_column in params.yaml",
    )


def _time_of(source: xr.DataArray, dataset: xr.Dataset) -> xr.DataArray:
    clocks = [
        array
        for array in _variables(dataset)
        if array.ndim and set(array.dims) <= set(source.dims)
        if " since " in _attribute(array, "units").lower()
    ]
    if not clocks:
        raise ContentError(
            f"{source.name} has no time with units like 'seconds since 1970-01-01'",
            "Give its time variable CF units",
        )
    clock = _load(min(clocks, key=lambda array: parse_heading(str(array.name)).quantity != "time"))
    clock = clock.copy(data=clock.where(abs(clock) < _UNWRITTEN).data)
    try:
        decoded = xr.coders.CFDatetimeCoder(use_cftime=False).decode(clock.variable).load()
    except (ValueError, OverflowError) as error:
        raise ContentError(
            f"its times in {excerpt(_attribute(clock, 'units'))} are not real dates",
            "Mend the units, calendar or fill value of its time variable",
        ) from error
    return xr.DataArray(decoded, name=clock.name)


def _to_middle_s(time: xr.DataArray, dataset: xr.Dataset) -> xr.DataArray:
    """By the time's bounds, as CDIP gives them. Its times are the samples' starts."""
    clock = dataset[time.name]
    bounds = dataset.get(_attribute(clock, "bounds"))
    if bounds is None or bounds.dims[:-1] != clock.dims:
        return xr.DataArray(0.0)
    unit = _attribute(clock, "units").split()[0].lower()
    offsets = _load(bounds).to_numpy().mean(axis=-1) - clock.to_numpy()
    seconds = offsets * pd.Timedelta(1, unit).total_seconds()
    return xr.DataArray(np.where(np.abs(seconds) < 86_400, seconds, 0), dims=clock.dims)


def _station_names(dataset: xr.Dataset, source: xr.DataArray) -> list[xr.DataArray]:
    names = [
        xr.DataArray(str(value).strip())
        for key, value in dataset.attrs.items()
        if parse_heading(key).quantity == "station"
    ]
    for array in _variables(dataset):
        is_id = _attribute(array, "cf_role") == "timeseries_id"
        if not is_id and parse_heading(str(array.name)).quantity != "station":
            continue
        if array.size > 1 and not set(array.dims) <= set(source.dims):
            raise ContentError("it holds several stations as ragged arrays", "Export one station")
        text = np.vectorize(_as_name, otypes=[object])(_load(array).to_numpy())
        # A number without a dimension is a container for attributes, or a count, not a name.
        if array.size > 1 or array.dtype.kind not in "fiu":
            names.append(xr.DataArray(text, dims=array.dims).squeeze())
    return names


def _as_name(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _parameters(
    dataset: xr.Dataset, grid: xr.DataArray, settings: BuoySettings
) -> tuple[dict[Hashable, xr.DataArray], xr.DataArray]:
    """Each measure from its best variable that has a value, and the verdict on the heights."""
    found: dict[Hashable, xr.DataArray] = {}
    verdict = xr.DataArray(PASS)
    for quantity in MEASURES:
        for array, heading in reversed(_candidates(dataset, quantity, settings)):
            levels = [dim for dim in array.dims if dim not in grid.dims]
            if len(levels) == array.ndim or not _are_depths(levels, array):
                continue
            values = _load(array).astype("float64") * heading.factor()
            flags = _verdict(array, dataset)
            if quantity == "hs":
                values = values.where((values > 0) & (values < 99))
                flags = flags.where(values.notnull()).max(levels)
                verdict = flags.fillna(verdict)
            else:
                values = values.where(flags != FAIL)
            # Copernicus keeps each sensor on its own level, and leaves the others empty.
            found[quantity] = values.max(levels).fillna(found.get(quantity, np.nan))
    if "hs" not in found:
        raise ContentError(
            "its wave heights are a grid, not one station's series", "Extract the buoy's point"
        )
    return found, verdict


def _are_depths(dims: list[Hashable], array: xr.DataArray) -> bool:
    return all(array.sizes[dim] == 1 or normalise_name(str(dim)) in ("depth", "z") for dim in dims)


def _from_spectrum(
    dataset: xr.Dataset, density: xr.DataArray, grid: xr.DataArray
) -> dict[Hashable, xr.DataArray]:
    others = [dim for dim in density.dims if dim not in grid.dims]
    single = {dim: 0 for dim in others if density.sizes[dim] == 1}
    axes = [str(dim) for dim in others if dim not in single]
    if len(axes) != 1 or normalise_name(_attribute(dataset[axes[0]], "units")) not in (
        "hz",
        "hertz",
        "s1",
    ):
        raise ContentError(
            f"{density.name} is not a spectrum over time and frequency in Hz",
            "Give the file of wave parameters instead",
        )

    def series(array: xr.DataArray) -> xr.DataArray:
        return _load(array).isel(single, drop=True).assign_coords({axes[0]: dataset[axes[0]].data})

    directions = [
        series(array)
        for array, _ in _candidates(dataset, "direction", BuoySettings())
        if array.dims == density.dims
    ]
    return dict(spectra.summarise(series(density), next(iter(directions), None), axes[0]).data_vars)


def _verdict(array: xr.DataArray, dataset: xr.Dataset) -> xr.DataArray:
    """The worst of the provider's flags on each value."""
    ancillary = _attribute(array, "ancillary_variables").split()
    twins = [normalise_name(str(array.name)) + suffix for suffix in FLAG_SUFFIXES]
    worst = xr.DataArray(PASS)
    for flag in _variables(dataset):
        name = str(flag.name)
        is_flag = _attribute(flag, "standard_name").endswith(_FLAG_NAMES)
        is_flag = is_flag or normalise_name(name).endswith((*FLAG_SUFFIXES, "flagprimary"))
        applies = normalise_name(name) in twins or (name in ancillary and is_flag)
        if applies and set(flag.dims) <= set(array.dims) and flag.dtype.kind in "fiu":
            values = _load(flag)
            for code, verdict in _codes(flag).items():
                worst = worst.where((values != code) | (worst > verdict), verdict)
    return worst


def _codes(flag: xr.DataArray) -> dict[float, int]:
    meanings = _attribute(flag, "flag_meanings").split()
    codes = np.atleast_1d(flag.attrs.get("flag_values", []))
    if meanings and len(meanings) == len(codes) and codes.dtype.kind in "fiu":
        return dict(zip(codes.tolist(), map(verdict_of, meanings), strict=True))
    return dict(COMMON_CODES)
