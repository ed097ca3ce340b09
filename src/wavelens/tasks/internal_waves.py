"""Internal waves in SAR scenes, labelled by masks."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from wavelens.cache import fingerprint
from wavelens.common.files import list_files
from wavelens.internal_waves.columns import SERVED_COLUMNS
from wavelens.internal_waves.settings import PRESETS, Settings
from wavelens.task import Answer, Task

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

    from wavelens.evaluation.promotion import Measure, Scores
    from wavelens.evaluation.report import Section
    from wavelens.internal_waves.dataset import SceneStore
    from wavelens.models.storage import StoredModel
    from wavelens.project import Project
    from wavelens.settings import Params
    from wavelens.training.loop import Callbacks, Epoch
    from wavelens.unattended.inbox import Delivery
    from wavelens.unattended.state import State


class InternalWaves(Task):
    name = "internal_waves"
    presets = PRESETS
    error = "1 - wave IoU"
    usual_models = ("smla", "ridge")

    folders = ("sar/masks", "sar/images", "sar/no_waves")
    editable = ("sar/masks",)
    needs = "images and masks in data/raw/sar (`wavelens simulate sar` does)"
    stages: ClassVar = {"pair": "wavelens.flows.scenes:pair"}

    outputs = SERVED_COLUMNS
    requirements = (
        "rasterio",
        "pyproj",
        "shapely",
        "scikit-image",
        "defusedxml",
        "roaring-landmask",
    )

    def has_data(self, project: Project) -> bool:
        return super().has_data(project) or bool(
            list_files([project.raw / "sar/no_waves"], missing_ok=True)
        )

    def schema(self) -> DataFrameSchema:
        from wavelens.schemas import SCENES

        return SCENES

    def store(self, project: Project) -> SceneStore:
        from wavelens.internal_waves.dataset import SceneStore

        return SceneStore(project.raw / "sar", project.shards(self.name))

    def take_in(self, delivery: Delivery, params: Params, state: State) -> None:
        if delivery.files(*self.folders):
            from wavelens.unattended.sar_intake import review_new_scenes, take_scenes

            take_scenes(delivery, params)
            review_new_scenes(self.store(delivery.project), delivery.project, params, state)

    def train(
        self, project: Project, settings: Settings, callbacks: Callbacks
    ) -> tuple[StoredModel, list[Epoch]]:
        from wavelens.internal_waves.train import train
        from wavelens.pipeline.models import find_model

        scenes, uri = self.examples(project), settings.start_from
        start = find_model(project, self.name, uri) if uri else None
        model, history = train(scenes, self.store(project), settings, start, callbacks)
        model.card.update(
            simulated=bool(scenes.simulated.any() or not scenes.wave_share.any()),
            data_hash=fingerprint(scenes[["digest", "split"]].to_numpy().tolist()),
            started_from=fingerprint(start.card) if start else None,
        )
        return model, history

    def evaluate(
        self, model: StoredModel, project: Project, folder: Path
    ) -> tuple[dict[str, float], list[Section]]:
        from wavelens.internal_waves import report
        from wavelens.internal_waves.evaluate import evaluate, unlearnt_tests

        scenes = self.examples(project)
        test = unlearnt_tests(model, scenes)
        metrics = {"count": len(test), **evaluate(model, test, self.store(project), folder)}
        return metrics, [
            *report.sections(metrics),
            report.training_section(model.card),
            report.data_section(scenes),
        ]

    def score(self, model: StoredModel, project: Project) -> Scores:
        from wavelens.internal_waves.evaluate import score

        return score(model, self.examples(project), self.store(project))

    def comparison_scores(
        self, model: StoredModel, project: Project, picture: Path | None, whole: bool = False
    ) -> tuple[dict[str, float], Measure]:
        from wavelens.internal_waves.evaluate import comparison_scores, unlearnt_tests

        scenes = self.examples(project)
        test = scenes if whole else unlearnt_tests(model, scenes)
        return comparison_scores(model, test, self.store(project), picture)

    def summarise(self, metrics: dict[str, float]) -> str:
        from wavelens.internal_waves.report import summarise

        return summarise(metrics)

    def one_inference(self, model: StoredModel) -> Callable[[], object]:
        """Runs the network as it was trained, on a tile of the paper's size."""
        import torch

        from wavelens.internal_waves.network import build_network

        network = build_network(model.card["settings"], model.weights).eval()
        return torch.no_grad()(lambda: network(torch.ones(1, 1, 256, 256)))

    def serve(self, model: StoredModel) -> Answer:
        from wavelens.internal_waves.segment import segment

        return lambda paths: segment(paths, model)
