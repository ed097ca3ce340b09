"""One station's labels and fresh recordings, and how a model fares on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.stations import Campaign
from wavelens.radar.settings import ExtractSettings
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.records import Labelled
from wavelens.wave_height.sea_state import SeaModel
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.train import train


@dataclass
class Trial:
    campaign: Campaign
    season_recordings: int
    fresh_recordings: int
    depth_m: float | None  # as the station states it

    @cached_property
    def season(self) -> list[Labelled]:
        """Its training and validation blocks, as the pipeline would hand them to any method."""
        seas = self.campaign.seas("season", self.season_recordings)
        labelled = self.campaign.labelled(seas, self.depth_m)
        return [each for each in labelled if each.split in ("train", "validation")]

    @cached_property
    def fresh_seas(self) -> pd.DataFrame:
        return self.campaign.seas("fresh", self.fresh_recordings)

    @cached_property
    def fresh(self) -> list[Labelled]:
        return self.campaign.labelled(self.fresh_seas, self.depth_m)

    def fit(self, settings: Settings, labelled: list[Labelled] | None = None) -> HeightModel:
        station = self.campaign.site.station
        return train(labelled or self.season, settings, station, ExtractSettings())[0]

    def predictions(
        self, model: SeaModel, fresh: list[Labelled] | None = None, per_zone: bool = False
    ) -> pd.DataFrame:
        """Beside the simulated sea, whose shared columns end in _true, and `hs_buoy`."""
        records = [zone for each in fresh or self.fresh for zone in each.zones]
        predictor = Predictor(self.campaign.site.station, ExtractSettings(), model)
        truth = self.fresh_seas.set_axis(self.fresh_seas.index.as_unit("ms"))
        table = predictor.estimate(records, [], per_zone).join(truth, "time", rsuffix="_true")
        return table.assign(inside=table.hs_buoy.between(table.hs_low, table.hs_high))


def one_zone(labelled: list[Labelled], zone: int) -> list[Labelled]:
    alone = [replace(each, zones=[z for z in each.zones if z.zone == zone]) for each in labelled]
    return [each for each in alone if each.zones]


def rmse(estimated: object, measured: object) -> float:
    return float(np.sqrt(np.mean(np.subtract(estimated, measured) ** 2)))
