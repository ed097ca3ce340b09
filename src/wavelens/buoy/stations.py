"""Keep to one station, within a file and across files, and never guess which."""

from collections.abc import Iterable
from itertools import combinations

import pandas as pd

from wavelens.buoy.record import ContentError, excerpt
from wavelens.buoy.settings import BuoySettings

_NAMELESS = ("", "0", "-", "n/a", "nan", "none", "unknown")
_CHOOSE = "Choose with --station or buoy.station in params.yaml"


def choose_station(names: pd.DataFrame, settings: BuoySettings) -> tuple[pd.Series, frozenset[str]]:
    """Which rows to keep, and their station's names. Each column of `names` is one way to name."""
    found = _distinct(names)
    keep = pd.Series(True, index=names.index)
    if not found:
        return keep, found
    if settings.station is not None:
        wanted = _keys([settings.station, *settings.station.split(",")])
        keep = names.isin([name for name in found if _keys([name]) & wanted]).any(axis="columns")
        if not keep.any():
            raise ContentError(
                f"it has no station {settings.station!r}, only {_listing(found)}",
                "Remove the file, or correct --station or buoy.station in params.yaml",
            )
        if _distinct(names[keep]) == found:  # so rows that name no station are its rows too
            keep[:] = True
    elif any(len(_keys(_distinct(names[[column]]))) > 1 for column in names):
        raise ContentError(f"it holds several stations: {_listing(found)}", _CHOOSE)
    return keep, _distinct(names[keep])


def station_conflict(stations: Iterable[frozenset[str]]) -> ContentError | None:
    """The trouble with files that name these stations, if two of them share no name."""
    stated = {names for names in stations if names}
    if all(_keys(one) & _keys(other) for one, other in combinations(stated, 2)):
        return None
    listing = _listing({min(names) for names in stated})
    return ContentError(f"the files come from different stations: {listing}", _CHOOSE)


def _distinct(names: pd.DataFrame) -> frozenset[str]:
    found = (name for column in names for name in names[column].unique())
    return frozenset(name for name in found if name.casefold() not in _NAMELESS)


def _keys(names: Iterable[str]) -> set[str]:
    # Spreadsheets and YAML drop the leading zero of a number such as 028.
    return {name.strip().casefold().lstrip("0") for name in names}


def _listing(names: Iterable[str], most: int = 8) -> str:
    ordered = sorted(names)
    rest = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return ", ".join(excerpt(name) for name in ordered[:most]) + rest
