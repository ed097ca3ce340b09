"""The model that gives a station's rows: its champion, or else the built-in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wavelens.common.qartod import FAIL
from wavelens.common.table_check import checked
from wavelens.pipeline.models import champion_version, load_version
from wavelens.project import Project
from wavelens.radar.quality import clock_doubts, judge
from wavelens.radar.record import Record
from wavelens.schemas import PREDICTIONS
from wavelens.series.store import to_ms
from wavelens.settings import Params
from wavelens.training.devices import torch_threads
from wavelens.wave_height.builtin import load_builtin
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.records import recordings_of
from wavelens.wave_height.uncalibrated import UncalibratedModel

TASK = "wave_height"


@dataclass(frozen=True)
class StationModel:
    predictor: Predictor
    version: int | None  # None for the built-in model

    @classmethod
    def current(cls, project: Project, params: Params) -> Self:
        return cls.of(project, params, champion_version(project, TASK))

    @classmethod
    def of(cls, project: Project, params: Params, version: int | None) -> Self:
        if version is None:
            return cls(Predictor.uncalibrated(load_builtin(), params.station, params.extract), None)
        champion = HeightModel.of(load_version(project, TASK, version))
        return cls(Predictor(*champion.input_settings(params.radar), champion), version)

    def rows(self, records: Sequence[Record]) -> pd.DataFrame:
        """A row for each time among the records, with its `spectrum` and the receiver's traits."""
        records = sorted(records, key=lambda each: each.time_ms or 0)
        recordings = list(recordings_of(records))
        estimated = self.predictor.estimate(records, [], spectra=True)
        rows = checked(PREDICTIONS, estimated).set_axis(to_ms(estimated.time).to_numpy())
        own = pd.DataFrame(map(self._traits, recordings), [z[0].time_ms for z in recordings])
        refused = own.drop(rows.index)
        rows = pd.concat([rows, failed_rows(refused.refusal).assign(simulated=refused.simulated)])
        rows["calibration"] = np.log(rows.hs.astype(float) / own.builtin_hs)
        traits = own[["brightness", "shadow_level", "misdated"]]
        return rows.join(traits).assign(model_version=self.version).sort_index()

    def _traits(self, zones: list[Record]) -> dict[str, object]:
        model, builtin_hs = self.predictor.model, np.nan
        usable = [zone for zone in zones if judge(zone).quality != FAIL]
        if usable and isinstance(model, HeightModel):
            builtin = UncalibratedModel(load_builtin(), model.card.antenna_height_m)
            with torch_threads(1):
                builtin_hs = builtin.estimate([usable]).hs.mean()
        return {
            "brightness": np.mean([zone.grey.mean for zone in zones]),
            "shadow_level": np.mean([zone.grey.p05 for zone in zones]),
            "builtin_hs": builtin_hs,
            "misdated": bool(clock_doubts(zones[0])),
            "simulated": model.simulated or zones[0].simulated,
            "refusal": model.refusal(zones[0]),
        }


def failed_rows(reasons: pd.Series) -> pd.DataFrame:
    """Rows for recordings that cannot be read, from their reasons by time in milliseconds."""
    times = pd.to_datetime(reasons.index.astype("int64"), unit="ms", utc=True)
    columns = {"time": times, "reason": reasons, "quality": FAIL, "zones": 0, "unreadable": True}
    return pd.DataFrame(columns, reasons.index)
