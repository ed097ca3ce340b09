"""A trained wave-height model: its network, and what it was trained for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wavelens.arrays import Array
from wavelens.errors import WavelensError
from wavelens.models.storage import StoredModel
from wavelens.radar.extraction import Record
from wavelens.radar.formats.source import Station
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ArrayGeometry, ExtractSettings, RadarSettings, Site, Zone
from wavelens.training.devices import torch_threads
from wavelens.wave_height.features import log_noise, log_snr, ranked_points, signal_cloud
from wavelens.wave_height.network import HS_LIMITS_M, HeightNetwork
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import Tokens, recordings_of

WATCHED = {
    "intensity_mean": "brightness",
    "intensity_p05": "shadow level",
    "intensity_spread": "contrast",
    "log_noise_power": "noise",
    "log_snr": "wave signal",
}
UNFAMILIAR = "outside the range of training"
HIGHER = "the sea may be higher"
RECORDS_PER_THREAD = 32  # for fewer, waking another thread costs more than it saves
WIDEST_INTERVAL = math.log(100)
FAMILIAR_MARGIN = 0.15  # of the range seen in training, beyond either end


def watched_values(record: Record) -> Array:
    """The traits by which a sequence is told to be unlike those that a model learnt from."""
    logs = {"log_noise_power": log_noise(record), "log_snr": log_snr(signal_cloud(record))}
    return np.array([(record | logs)[name] for name in WATCHED])


@dataclass(frozen=True)
class HeightModel:
    network: HeightNetwork
    station: Station
    extract: ExtractSettings
    grids: list[Grid]
    card: dict[str, Any]

    @classmethod
    def of(cls, stored: StoredModel) -> Self:
        card = stored.card
        if card["task"] != "wave_height":
            raise WavelensError(f"That model is for {card['task']}, not wave_height.")
        network = HeightNetwork(Settings(**card["settings"]), len(stored.weights["mean"])).eval()
        network.load_state_dict(stored.weights)
        zones = {int(number): Zone(**zone) for number, zone in card["radar"]["zones"].items()}
        nested = {"zones": zones, "arrays": ArrayGeometry(**card["radar"]["arrays"])}
        station = Station(Site(**card["site"]), RadarSettings(**card["radar"] | nested))
        grids = [Grid(**grid) for grid in card["grids"]]
        return cls(network, station, ExtractSettings(**card["extract"]), grids, card)

    def reading(self, radar: RadarSettings) -> tuple[Station, ExtractSettings]:
        """How to read today's zones for it: an older model is owed its own depth and extraction."""
        return Station(self.station.site, radar), self.extract

    def accepts(self, record: Record) -> bool:
        return any(Grid.of(record).samples_like(grid) for grid in self.grids)

    def tokens(self, records: Sequence[Record]) -> Tokens:
        return Tokens.of(records, self.network.settings, self.station.site.depth_m)

    def estimate(self, records: Sequence[Record]) -> tuple[Array, Array]:
        """Each zone's height and difficulty, in the light of the others that start with it."""
        if not records:
            return np.empty(0), np.empty(0)
        with torch_threads(len(records) // RECORDS_PER_THREAD + 1):
            hs, difficulty = self.network.heights(self.tokens(records), recordings_of(records))
        return hs.numpy().astype(float), difficulty.numpy().astype(float)

    def heights(self, records: Sequence[Record]) -> Array:
        return self.estimate(records)[0]

    def contributions(self, record: Record) -> tuple[Array, Array]:
        """The points that the model draws from, and the score of each."""
        settings = self.network.settings
        points = ranked_points(record, settings.pooled_points, settings.slow_points)
        return points, self.network.contributions(self.tokens([record])).numpy()

    def interval(self, hs: float, difficulty: float, kind: str, zones: int) -> tuple[float, float]:
        """Of a "zone" or a "recording", when this many zones were seen."""
        width = self.card["interval_widths"][kind][:zones][-1] * difficulty
        factor = math.exp(min(width, WIDEST_INTERVAL))
        return hs / factor, min(hs * factor, HS_LIMITS_M[1])

    def doubts(self, record: Record, hs: float) -> list[str]:
        """The ways in which a sequence lies outside what the model was trained on."""
        doubts = []
        if self.card["simulated"] and not record["simulated"]:
            doubts.append("the model was trained on simulated data")
        if not any(grid.is_near(record["east_m"], record["north_m"]) for grid in self.grids):
            doubts.append("the model was not trained on a zone in this place")
        lowest, highest = self.card["hs_range"]
        if hs > highest * (1 - FAMILIAR_MARGIN / 2):
            doubts.append(f"{HIGHER}: training went up to {highest:.1f} m")
        elif hs < lowest * (1 - FAMILIAR_MARGIN):
            doubts.append(f"the sea may be lower: training went down to {lowest:.1f} m")
        values = watched_values(record)
        low, high = np.array([self.card["watched_ranges"][name] for name in WATCHED]).T
        margin = FAMILIAR_MARGIN * (high - low)
        outside = (values < low - margin) | (values > high + margin)
        if traits := [trait for trait, out in zip(WATCHED.values(), outside, strict=True) if out]:
            doubts.append(f"{UNFAMILIAR} in {', '.join(traits)}")
        return doubts
