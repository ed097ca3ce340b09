"""A simulated year at the station's own geometry, for a law to start from while labels are few."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from wavelens.parallel import parallel_map
from wavelens.qartod import FAIL
from wavelens.radar.extraction import Record, extract, look_rad
from wavelens.radar.formats.source import Station
from wavelens.radar.quality import judge
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site, Zone
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.recording import Recording
from wavelens.wave_height.network import MOST_ZONES

RECORDINGS = 150
LARGEST_SAMPLES = 2**23  # of a zone; larger ones would take many minutes
Place = tuple[float, float]  # range and bearing


def simulated_records(
    records: Sequence[Record], site: Site, extract: ExtractSettings
) -> list[Record]:
    """Labelled, on the grid of `records`. None where the simulator cannot draw such a grid."""
    grid = Grid.of(records[0])
    places = {
        (round(math.hypot(r["east_m"], r["north_m"])), round(math.degrees(look_rad(r))))
        for r in records
    }
    square = grid.nx == grid.ny >= 16 and math.isclose(grid.dx_m, grid.dy_m, rel_tol=0.01)
    clear_of_antenna = min(places)[0] > grid.nx * grid.dx_m
    if not (square and clear_of_antenna) or grid.frames * grid.nx**2 > LARGEST_SAMPLES:
        return []
    return _simulated(site, grid, tuple(sorted(places)[:MOST_ZONES]), extract)


@lru_cache(maxsize=1)  # for the trials of a study
def _simulated(
    site: Site, grid: Grid, places: tuple[Place, ...], extract: ExtractSettings
) -> list[Record]:
    zones = {n: Zone(range_m=r, bearing_deg=b) for n, (r, b) in enumerate(places, start=1)}
    radar = RadarSettings(zones=zones, cells=grid.nx, cell_size_m=grid.dx_m, frames=grid.frames)
    year = sea_states(pd.date_range("2000-01-01", periods=8760, freq="h"), np.random.default_rng(0))
    # Evenly over the heights, so that storms are as well known as calms.
    wanted = np.geomspace(year.hs.quantile(0.001), year.hs.quantile(0.999), RECORDINGS)
    seas = year.iloc[np.unique([np.abs(year.hs - hs).argmin() for hs in wanted])]
    recordings = [
        Recording(
            time.to_datetime64(), SeaState.of(sea), Station(site, radar), (n,), grid.rotation_time_s
        )
        for n, (time, sea) in enumerate(seas.to_dict("index").items())
    ]
    simulated = parallel_map(partial(labelled_records, extract), recordings, "Simulating the site")
    return [record for zones in simulated for record in zones if judge(record).quality != FAIL]


def labelled_records(settings: ExtractSettings, recording: Recording) -> list[Record]:
    """A record for each zone, with the true height under `hs`."""
    station = recording.station
    return [
        extract(recording.sequence(zone), settings, station.site.depth_m) | {"hs": recording.sea.hs}
        for zone in station.radar.zones
    ]
