"""Wave height from radar recordings, labelled by a buoy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wavelens.cache import Cache, fingerprint
from wavelens.task import Answer, Task
from wavelens.wave_height.columns import column_names
from wavelens.wave_height.settings import CLASSICAL_MODELS, PRESETS, Settings

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from wavelens.evaluation.promotion import Measure, Scores
    from wavelens.evaluation.report import Section
    from wavelens.models.storage import StoredModel
    from wavelens.project import Project
    from wavelens.settings import Params
    from wavelens.training.loop import Callbacks, Epoch
    from wavelens.unattended.inbox import Delivery
    from wavelens.unattended.state import State
    from wavelens.wave_height.model import HeightModel
    from wavelens.wave_height.records import Labelled


FLATTERS = (
    "The split by zone flatters: training saw the same seas, at the same times, in other zones."
)


class WaveHeight(Task):
    name = "wave_height"
    presets = PRESETS
    error = "RMSE (m)"
    usual_models = ("spt", *CLASSICAL_MODELS)

    folders = ("radar", "buoy")
    editable = ("buoy",)
    needs = "radar and buoy files in data/raw"
    stages: ClassVar = {
        name: f"wavelens.flows.radar:{name}" for name in ("validate", "extract", "match")
    }

    outputs: ClassVar = dict.fromkeys(column_names(per_zone=False), "double") | {
        "time": "datetime",
        "quality": "long",
        "reason": "string",
        "zones": "long",
        "simulated": "boolean",
    }
    requirements = ("netCDF4", "pyarrow")

    def schema(self) -> DataFrameSchema:
        from wavelens.schemas import EXAMPLES

        return EXAMPLES

    def take_in(self, delivery: Delivery, params: Params, state: State) -> None:
        from wavelens.unattended.station_intake import take_in

        take_in(delivery, params, state)

    def publish(self, project: Project, params: Params, state: State) -> int:
        from wavelens.unattended.publishing import publish_waiting
        from wavelens.unattended.radar_site import RadarSite

        return publish_waiting(RadarSite(project, params), state)

    def stale_after_hours(self, params: Params) -> dict[str, float]:
        buoy = {"buoy": params.retrain.stale_buoy_hours} if params.retrain.has_buoy else {}
        return {"radar": params.retrain.stale_radar_hours} | buoy

    def train(
        self, project: Project, settings: Settings, callbacks: Callbacks
    ) -> tuple[StoredModel, list[Epoch]]:
        from wavelens.pipeline.sequences import SEQUENCE, labelled_recordings, load_input_settings
        from wavelens.wave_height.model import extraction_for
        from wavelens.wave_height.train import train

        examples, (station, extract) = self.examples(project), load_input_settings(project)
        seen = examples.query("split in ('train', 'validation')")
        labelled = labelled_recordings(seen, project, station, extraction_for(settings, extract))
        model, history = train(labelled, settings, station, extract, callbacks)
        periods = seen.groupby("block").time.agg(["min", "max"]).map(lambda time: time.isoformat())
        card = replace(
            model.card,
            data_hash=fingerprint(examples[[*SEQUENCE, "hs", "split"]].to_numpy().tolist()),
            modelled_labels=bool(np.any(examples.get("modelled", False))),
            data_until=examples.time.max().isoformat(),
            seen_periods=periods.to_numpy().tolist(),
        )
        return replace(model, card=card).stored(), history

    def evaluate(
        self, model: StoredModel, project: Project, folder: Path
    ) -> tuple[dict[str, float], list[Section]]:
        from wavelens.evaluation.report import Section
        from wavelens.pipeline.shards import Shards
        from wavelens.wave_height import evaluate, report

        metrics, sections = evaluate.evaluate(*self._on_test_split(model, project), folder)
        sequences = Shards(project.shards(self.name)).sequences()
        caveats = [Section("The split", text) for text in self.caveats(project)]
        return metrics, [
            *caveats,
            *sections,
            report.data_section(self.examples(project), sequences),
        ]

    def score(self, model: StoredModel, project: Project) -> Scores:
        from wavelens.wave_height.evaluate import score

        return score(*self._on_test_split(model, project))

    def comparison_scores(
        self, model: StoredModel, project: Project, picture: Path | None, whole: bool = False
    ) -> tuple[dict[str, float], Measure]:
        from wavelens.wave_height.evaluate import comparison_scores

        return comparison_scores(*self._on_test_split(model, project, whole), picture)

    def caveats(self, project: Project) -> list[str]:
        examples = self.examples(project)
        by_zone = (examples.groupby("time").split.nunique() > 1).any()
        return [FLATTERS] if by_zone else []

    def summarise(self, metrics: dict[str, float]) -> str:
        from wavelens.wave_height.report import summarise

        return summarise(metrics)

    def one_inference(self, model: StoredModel) -> Callable[[], object]:
        """From one zone's record, whose size hardly depends on the grid, to its height."""
        from wavelens.radar.extraction import extract
        from wavelens.radar.simulator.recording import typical_sequence
        from wavelens.wave_height.model import HeightModel

        restored = HeightModel.of(model)
        record = extract(typical_sequence(), restored.input_settings(restored.card.radar)[1], None)
        return lambda: restored.estimate([[record]])

    def serve(self, model: StoredModel) -> Answer:
        from wavelens.wave_height.predict import Predictor

        predictor = Predictor.restore(model)
        return lambda paths: predictor.predict(paths, Cache())

    def _on_test_split(
        self, stored: StoredModel, project: Project, whole: bool = False
    ) -> tuple[HeightModel, list[Labelled]]:
        """The model, and those zones of the test split that it can take.

        The `whole` data is another station's, whose antenna and depth the model is told.
        """
        from wavelens.pipeline.sequences import labelled_recordings, load_input_settings
        from wavelens.wave_height.model import HeightModel

        examples, (station, _) = self.examples(project), load_input_settings(project)
        site = {name: value for name, value in vars(station.site).items() if whole and value}
        test = examples if whole else examples.query("split == 'test'")
        reading = (model := HeightModel.of(stored, **site)).input_settings(station.radar)
        return model, [
            replace(each, zones=zones)
            for each in labelled_recordings(test, project, *reading)
            if (zones := [zone for zone in each.zones if not model.refusal(zone)])
        ]
