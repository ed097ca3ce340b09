"""The internal-waves task."""

import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.cache import fingerprint
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.evaluation.report import Section, cells
from wavelens.internal_waves import evaluate as evaluation
from wavelens.internal_waves import train as training
from wavelens.internal_waves.detector import TILE_PX, Detector
from wavelens.models.storage import StoredModel
from wavelens.pipeline.models import find_model
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.training.loop import Epoch, Watch

ERROR = "1 - wave IoU"
summarise = evaluation.summarise


def train(project: Project, params: Params, watch: Watch) -> tuple[StoredModel, list[Epoch]]:
    scenes, settings = _scenes(project), params.internal_waves
    start = (
        find_model(project, "internal_waves", settings.start_from) if settings.start_from else None
    )
    model, history = training.train(scenes, project.raw / "sar", settings, start, watch)
    model.card.update(
        simulated=bool(scenes.simulated.any()),
        data_hash=fingerprint(scenes[["digest", "split"]].to_numpy().tolist()),
        started_from=fingerprint(start.card) if start else None,
    )
    return model, history


def evaluate(
    stored: StoredModel, project: Project, params: Params, folder: Path
) -> tuple[dict[str, float], list[Section]]:
    scenes = _scenes(project)
    test = scenes.query("split == 'test'")
    metrics = {"count": len(test), **evaluation.evaluate(stored, test, project.raw / "sar", folder)}
    sides = scenes.groupby("split").wave_share.agg(
        scenes="size", **{"with waves": np.count_nonzero, "share of pixels": "mean"}
    )
    return metrics, [
        *evaluation.sections(metrics),
        Section(
            "Data", "Scenes that passed the checks.", tables=[cells(sides.rename_axis("Split"))]
        ),
    ]


def score(stored: StoredModel, project: Project, params: Params) -> Scores:
    """A scene is a block. Its side follows from its name, so no model has learnt a test scene."""
    test = _scenes(project).query("split == 'test'")
    counts = [each for _, _, each in evaluation.marked_scenes(stored, test, project.raw / "sar")]
    pixels = pd.DataFrame(counts, test.scene, ["tp", "fp", "fn", "false_alarms", "wave_free"])
    pixels = pixels.fillna(0).astype(float)

    def measure(name: str, loss: pd.Series, weight: pd.Series) -> Measure:
        return Measure(name, pd.DataFrame({"block": loss.index, "loss": loss, "weight": weight}))

    waves, calm = pixels.tp + pixels.fn, pixels[pixels.wave_free > 0]
    return Scores(
        error=measure(ERROR, pixels.fp + pixels.fn, waves + pixels.fp),
        baseline=measure("marking nothing", waves, waves),
        guarded=measure("false alarms", calm.false_alarms, calm.wave_free),
        simulated=stored.card["simulated"],
    )


def latency_ms(stored: StoredModel) -> float:
    detector, tile = Detector.restore(stored), np.ones((TILE_PX, TILE_PX), np.float32)
    return 1000 * min(timeit.repeat(lambda: detector.probability(tile), number=1))


def _scenes(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.processed("internal_waves") / "scenes.parquet")
