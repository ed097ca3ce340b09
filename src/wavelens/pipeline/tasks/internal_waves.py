"""The internal-waves task."""

import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.cache import fingerprint
from wavelens.evaluation.promotion import Scores
from wavelens.evaluation.report import Section
from wavelens.internal_waves import evaluate as evaluation
from wavelens.internal_waves import report
from wavelens.internal_waves import train as training
from wavelens.internal_waves.detector import TILE_PX, Detector
from wavelens.models.storage import StoredModel
from wavelens.pipeline.models import find_model
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.training.loop import Epoch, Watch

ERROR = evaluation.ERROR


def train(project: Project, params: Params, watch: Watch) -> tuple[StoredModel, list[Epoch]]:
    scenes, settings = _scenes(project), params.internal_waves
    uri = settings.start_from
    start = find_model(project, "internal_waves", uri) if uri else None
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
    return metrics, [*report.sections(metrics), report.data_section(scenes)]


def score(stored: StoredModel, project: Project, params: Params) -> Scores:
    """A scene's side follows from its name, so no model has learnt a test scene."""
    return evaluation.score(stored, _scenes(project).query("split == 'test'"), project.raw / "sar")


def latency_ms(stored: StoredModel) -> float:
    detector, tile = Detector.restore(stored), np.ones((TILE_PX, TILE_PX), np.float32)
    return 1000 * min(timeit.repeat(lambda: detector.probability(tile), number=1))


def _scenes(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.table("internal_waves"))
