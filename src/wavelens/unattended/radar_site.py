"""The recordings and labels of a project as they are right now, and its champion's view of them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from wavelens.cache import Cache
from wavelens.common.files import list_files
from wavelens.pipeline.raw_data import buoy_files, index_recordings, usable_labels
from wavelens.pipeline.sequences import indexed_records
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.radar.record import Record
from wavelens.series.models import StationModel
from wavelens.series.publisher import Publisher
from wavelens.series.store import Series
from wavelens.settings import Params
from wavelens.tracking.registry import Registry
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import Predictor


@dataclass
class RadarSite:
    project: Project
    params: Params

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.project.cache)

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.project.home, "wave_height")

    @cached_property
    def champion_version(self) -> int | None:
        return self.registry.aliases()["champion"]

    @cached_property
    def champion(self) -> HeightModel | None:
        version = self.champion_version
        return HeightModel.of(self.registry.load(version)) if version else None

    @property
    def folders(self) -> list[Path]:
        return [self.project.raw / "radar", self.project.aside("unlabelled")]

    def series(self) -> Series:
        return Series(self.project, self.params.series.running_mean_min)

    def publisher(self, series: Series) -> Publisher:
        return Publisher(series, StationModel.current(self.project, self.params))

    def recordings(self) -> pd.DataFrame:
        """A row per sequence, versioned or not."""
        files = list_files(self.folders, missing_ok=True)
        return index_recordings(self.project.root, files, self.params.station, self.cache)[0]

    def labels(self) -> pd.DataFrame:
        return usable_labels(buoy_files(self.project.raw), self.params.buoy)[0]

    def records(self, recordings: pd.DataFrame) -> list[Record]:
        """The recordings' records, extracted as the champion needs them if there is one."""
        params, champion = self.params, self.champion
        station, settings = (
            champion.input_settings(params.radar) if champion else (params.station, params.extract)
        )
        archive = Archive(station, self.cache)
        return list(indexed_records(recordings, self.project, archive, settings))

    def predictions(self, recordings: pd.DataFrame) -> pd.DataFrame:
        """The champion's, a row per recording on its grid."""
        assert self.champion is not None
        return Predictor.of(self.champion).estimate(self.records(recordings), [])
