"""Two simulated stations, each with a labelled season, and fresh recordings to be judged on."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.buoy.labels import read_labels
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.simulator import measure
from wavelens.evaluation.metrics import BANDS_M
from wavelens.parallel import parallel_map
from wavelens.qartod import FAIL
from wavelens.radar.extraction import Record
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site, Zone
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.imaging import Receiver
from wavelens.radar.simulator.recording import Recording
from wavelens.wave_height.pretraining import labelled_records

SEASON = 540
FRESH = 1000
FEWEST_IN_BAND = 70  # so that 50 are left after the quality checks
# Choices are made on the season's validation blocks and on "trial", never on "fresh".
SEEDS = {"season": 1, "trial": 2, "fresh": 3}


@dataclass(frozen=True)
class SimulatedStation:
    name: str
    station: Station
    rotation_time_s: float
    receiver: Receiver
    buoy_records: tuple[Path, Path] | None = None  # replayed by the season, and by the fresh ones

    def seas(self, part: str, count: int) -> pd.DataFrame:
        """True sea states by time, with the buoy's reading under `hs_buoy`."""
        rng = np.random.default_rng(SEEDS[part])
        if self.buoy_records:
            labels, _ = read_labels([self.buoy_records[part == "fresh"]], BuoySettings())
            labels = labels[labels.quality != FAIL]
            seas = sea_states(pd.DatetimeIndex(labels.time), rng, labels)
        else:
            hours = 4 * SEASON if part == "season" else 24 * 365
            start = pd.Timestamp(f"{2020 + SEEDS[part]}-07-01", tz="UTC")
            seas = sea_states(pd.date_range(start, periods=hours, freq="h"), rng)
        seas["hs_buoy"] = measure(seas, rng).hs.to_numpy()
        if part == "season":
            return _evenly(seas, count)
        bands = [seas[seas.hs_buoy.between(*band, "right")] for band in BANDS_M.values()]
        rare = [
            _evenly(band, max(FEWEST_IN_BAND, round(count * len(band) / len(seas))))
            for band in bands[1:]
        ]
        return pd.concat([_evenly(bands[0], count - sum(map(len, rare))), *rare]).sort_index()

    def recording(self, time: pd.Timestamp, sea: dict[str, float]) -> Recording:
        start = time.to_datetime64().astype("M8[s]")
        seed = (int(start.astype(int)), round(1000 * sea["spread_deg"]))
        state = SeaState.of(sea)
        return Recording(
            start, state, self.station, seed, self.rotation_time_s, receiver=self.receiver
        )

    def records(self, seas: pd.DataFrame) -> list[Record]:
        """A record per zone, with the buoy's height under `hs` and the truth under `sea`."""
        rows = list(seas.to_dict("index").items())
        recordings = parallel_map(partial(_records, self), rows, f"Simulating {self.name}")
        return [record for zones in recordings for record in zones]


def _records(site: SimulatedStation, row: tuple[pd.Timestamp, dict[str, float]]) -> list[Record]:
    known = {"file": str(row[0]), "hs": row[1]["hs_buoy"], "sea": row[1]}
    return [each | known for each in labelled_records(ExtractSettings(), site.recording(*row))]


def _evenly(table: pd.DataFrame, count: int) -> pd.DataFrame:
    return table.iloc[np.unique(np.linspace(0, len(table) - 1, count).round().astype(int))]


COAST = SimulatedStation("coast", Station(Site(), RadarSettings()), 2.5, Receiver())


def platform(season: Path, fresh: Path) -> SimulatedStation:
    """A lower, faster and wider antenna in deep water, under two years of a real buoy's seas."""
    zones = {n: Zone(range_m=1300.0, bearing_deg=120.0 * n - 80) for n in (1, 2, 3)}
    return replace(
        COAST,
        name="platform",
        station=Station(Site(antenna_height_m=30, depth_m=180), RadarSettings(zones=zones)),
        rotation_time_s=1.7,
        receiver=Receiver(beam_width_deg=1.8, clutter_db=19, floor_db=-14, span_db=72),
        buoy_records=(season, fresh),
    )
