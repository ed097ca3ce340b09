"""A trained wave-height model: its network, and what it was trained for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wavelens.errors import WavelensError
from wavelens.models.storage import StoredModel
from wavelens.radar.extraction import Record
from wavelens.radar.formats.source import Station
from wavelens.radar.sequence import Array, Grid
from wavelens.radar.settings import ArrayGeometry, ExtractSettings, RadarSettings, Site, Zone
from wavelens.wave_height.features import SEQUENCE_FEATURES, Cloud, ranked_points
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import Tokens

WATCHED = {
    "intensity_mean": "brightness",
    "intensity_p05": "shadow level",
    "intensity_spread": "contrast",
    "log_noise_power": "noise",
    "log_snr": "wave signal",
}
UNFAMILIAR = "outside the range of training"
FAMILIAR_MARGIN = 0.15  # of the range seen in training, beyond either end


def watched_values(record: Record) -> Array:
    """The traits by which a sequence is told to be unlike those that a model learnt from."""
    cloud = Cloud(record, ranked_points(record, 256, with_slow=False), depth_m=np.nan)
    return np.array([SEQUENCE_FEATURES[name](cloud) for name in WATCHED])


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
        network = HeightNetwork(Settings(**card["settings"])).eval()
        network.load_state_dict(stored.weights)
        zones = {int(number): Zone(**zone) for number, zone in card["radar"]["zones"].items()}
        nested = {"zones": zones, "arrays": ArrayGeometry(**card["radar"]["arrays"])}
        station = Station(Site(**card["site"]), RadarSettings(**card["radar"] | nested))
        grids = [Grid(**grid) for grid in card["grids"]]
        return cls(network, station, ExtractSettings(**card["extract"]), grids, card)

    def reading(self, arrays: ArrayGeometry) -> Self:
        """The model, taking bare arrays to have this geometry if it gives a cell size."""
        if arrays.cell_size_m is None:
            return self
        radar = replace(self.station.radar, arrays=arrays)
        return replace(self, station=replace(self.station, radar=radar))

    def accepts(self, record: Record) -> bool:
        return any(Grid.of(record).samples_like(grid) for grid in self.grids)

    def heights(self, records: Sequence[Record]) -> Array:
        settings, depth_m = self.network.settings, self.station.site.depth_m
        tokens = Tokens.of(records, settings, self.extract.points, depth_m)
        return self.network.heights(tokens).numpy().astype(float)

    def doubts(self, record: Record, hs: float) -> list[str]:
        """The ways in which a sequence lies outside what the model was trained on."""
        doubts = []
        if self.card["simulated"] and not record["simulated"]:
            doubts.append("the model was trained on simulated data")
        if not any(grid.is_near(record["east_m"], record["north_m"]) for grid in self.grids):
            doubts.append("the model was not trained on a zone in this place")
        lowest, highest = self.card["hs_range"]
        if hs > highest * (1 - FAMILIAR_MARGIN / 2):
            doubts.append(f"the sea may be higher: training went up to {highest:.1f} m")
        elif hs < lowest * (1 - FAMILIAR_MARGIN):
            doubts.append(f"the sea may be lower: training went down to {lowest:.1f} m")
        values = watched_values(record)
        low, high = np.array([self.card["watched_ranges"][name] for name in WATCHED]).T
        margin = FAMILIAR_MARGIN * (high - low)
        outside = (values < low - margin) | (values > high + margin)
        if traits := [trait for trait, out in zip(WATCHED.values(), outside, strict=True) if out]:
            doubts.append(f"{UNFAMILIAR} in {', '.join(traits)}")
        return doubts
