"""The columns of a sea state, with their units and their names in the CF conventions."""

from typing import NamedTuple


class Column(NamedTuple):
    long_name: str
    units: str | None = None
    standard_name: str | None = None
    decimals: int | None = None  # of a measurement


def _height(long_name: str, standard_name: str | None = None) -> Column:
    return Column(long_name, "m", standard_name, 3)


def _period(long_name: str, standard_name: str) -> Column:
    return Column(long_name, "s", standard_name, 2)


def _angle(long_name: str, standard_name: str) -> Column:
    return Column(long_name, "degree", standard_name, 1)


def _system(name: str, words: str, waves: str) -> dict[str, Column]:
    return {
        f"{name}_hs": _height(f"significant height of {words}", f"{waves}_significant_height"),
        f"{name}_tp": _period(f"peak period of {words}", f"{waves}_period_{_PEAK}"),
        f"{name}_direction": _angle(f"direction of {words}", f"{waves}_from_direction_{_PEAK}"),
    }


_WAVE, _PEAK = "sea_surface_wave", "at_variance_spectral_density_maximum"

COLUMNS = {
    "time": Column("start of the recording", standard_name="time"),
    "zone": Column("zone number"),
    "hs": _height("significant wave height", f"{_WAVE}_significant_height"),
    "hs_low": _height("lower end of the 90% interval of hs"),
    "hs_high": _height("upper end of the 90% interval of hs"),
    "tp": _period("peak period", f"{_WAVE}_period_{_PEAK}"),
    "direction": _angle("mean wave direction at the peak", f"{_WAVE}_from_direction_{_PEAK}"),
    "current_speed": Column("surface current speed", "m s-1", "sea_water_speed", 3),
    "current_direction": _angle("surface current direction", "sea_water_velocity_to_direction"),
    "quality": Column("QARTOD quality flag", standard_name="aggregate_quality_flag"),
    "reason": Column("what lowered the quality"),
    "zones": Column("number of zones used", "1"),
    "simulated": Column("whether the model or the recording is simulated"),
    "hmax": _height("most likely highest wave in half an hour", f"{_WAVE}_maximum_height"),
    "tm02": _period(
        "mean period",
        f"{_WAVE}_mean_period_from_variance_spectral_density_second_frequency_moment",
    ),
    "spread": _angle("directional spread", f"{_WAVE}_directional_spread"),
    **_system("swell", "the swell", "sea_surface_swell_wave"),
    **_system("wind_sea", "the wind sea", "sea_surface_wind_wave"),
    "depth": Column("water depth", "m", "sea_floor_depth_below_sea_surface", 2),
}
DECIMALS = {name: each.decimals for name, each in COLUMNS.items() if each.decimals is not None}


def column_names(per_zone: bool) -> list[str]:
    return [name for name in COLUMNS if name != ("zones" if per_zone else "zone")]
