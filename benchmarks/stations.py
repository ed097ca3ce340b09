"""Two simulated stations, each with a labelled season, and fresh recordings to be judged on."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.buoy.labels import read_labels
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.simulator import measure
from wavelens.common.parallel import parallel_map
from wavelens.common.qartod import FAIL
from wavelens.evaluation.metrics import BANDS_M
from wavelens.radar.extraction import extract
from wavelens.radar.quality import judge
from wavelens.radar.record import Record
from wavelens.radar.sequence import ImageSequence
from wavelens.radar.settings import ExtractSettings, RadarSettings, Zone
from wavelens.radar.simulator.climate import SeaState, sea_states
from wavelens.radar.simulator.imaging import Imaging
from wavelens.radar.simulator.receiver import Receiver
from wavelens.radar.simulator.recording import Recording
from wavelens.radar.simulator.stations import SimulatedStation
from wavelens.training.splits import SplitSettings, split_by_time
from wavelens.wave_height.records import Labelled

SEASON = 540
FRESH = 1000
FEWEST_IN_BAND = 70  # so that 50 are left after the quality checks
# Choices are made on the season's validation blocks and on "trial", never on "fresh".
SEEDS = {"season": 1, "trial": 2, "fresh": 3}


@dataclass(frozen=True)
class Campaign:
    """A station under its weather."""

    name: str
    site: SimulatedStation
    buoy_records: tuple[Path, Path] | None = None  # replayed by the season, and by the fresh ones
    seed: int = 0  # of the weather

    def seas(self, part: str, count: int) -> pd.DataFrame:
        """True sea states by time, with the buoy's reading under `hs_buoy`."""
        rng = np.random.default_rng(SEEDS[part] + 10 * self.seed)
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
            return evenly(seas, count)
        bands = [seas[seas.hs_buoy.between(*band, "right")] for band in BANDS_M.values()]
        fewest = FEWEST_IN_BAND * count // FRESH
        rare = [
            evenly(band, max(fewest, round(count * len(band) / len(seas)))) for band in bands[1:]
        ]
        return pd.concat([evenly(bands[0], count - sum(map(len, rare))), *rare]).sort_index()

    def recording(self, time: pd.Timestamp, sea: dict[str, float]) -> Recording:
        start = time.to_datetime64().astype("M8[s]")
        seed = (int(start.astype(int)), round(1000 * sea["spread_deg"]))
        return self.site.recording(start, SeaState.of(sea), seed)

    def sequences(self, time: pd.Timestamp, sea: dict[str, float]) -> list[ImageSequence]:
        return [self.recording(time, sea).sequence(zone) for zone in self.site.radar.zones]

    def labelled(self, seas: pd.DataFrame, depth_m: float | None = None) -> list[Labelled]:
        """The zones that pass the quality checks, under the buoy's height."""
        rows = list(seas.to_dict("index").items())
        recordings = parallel_map(partial(_records, self, depth_m), rows, f"Simulating {self.name}")
        sides = split_by_time(seas.index.to_numpy("M8[ms]"), SplitSettings())
        return [
            Labelled(zones, hs, int(block), str(split))
            for zones, hs, block, split in zip(recordings, seas.hs_buoy, *sides, strict=True)
            if zones
        ]


def usable_records(sequences: list[ImageSequence], depth_m: float | None) -> list[Record]:
    records = [extract(sequence, ExtractSettings(), depth_m) for sequence in sequences]
    return [record for record in records if judge(record).quality != FAIL]


def _records(campaign: Campaign, depth_m: float | None, row: tuple) -> list[Record]:
    return usable_records(campaign.sequences(*row), depth_m)


def evenly(table: pd.DataFrame, count: int) -> pd.DataFrame:
    return table.iloc[np.unique(np.linspace(0, len(table) - 1, count).round().astype(int))]


COAST = Campaign("coast", SimulatedStation(50, 39, RadarSettings(), 2.5, Imaging()))


def platform(season: Path, fresh: Path) -> Campaign:
    """A lower, faster and wider antenna in deep water, under two years of a real buoy's seas."""
    zones = {n: Zone(range_m=1300.0, bearing_deg=120.0 * n - 80) for n in (1, 2, 3)}
    receiver = Receiver(beam_width_deg=1.8, clutter_db=19, floor_db=-14, span_db=72)
    site = SimulatedStation(30, 180, RadarSettings(zones=zones), 1.7, Imaging(receiver=receiver))
    return replace(COAST, name="platform", site=site, buoy_records=(season, fresh))
