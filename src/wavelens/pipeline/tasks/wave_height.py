"""The wave-height task."""

import timeit
from pathlib import Path

import pandas as pd
import torch

from wavelens.cache import fingerprint
from wavelens.evaluation.promotion import Scores
from wavelens.evaluation.report import Section
from wavelens.models.storage import StoredModel
from wavelens.pipeline.sequences import SEQUENCE, labelled_records
from wavelens.project import Project
from wavelens.radar.extraction import Record
from wavelens.settings import Params
from wavelens.training.loop import Epoch, Watch
from wavelens.wave_height import evaluate as evaluation
from wavelens.wave_height import report
from wavelens.wave_height import train as training
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.tokens import Tokens

ERROR = evaluation.ERROR


def train(project: Project, params: Params, watch: Watch) -> tuple[StoredModel, list[Epoch]]:
    examples, reading = _examples(project), (params.station, params.extract)
    seen = examples.query("split in ('train', 'validation')")
    records = labelled_records(seen, project, *reading)
    model, history = training.train(records, params.wave_height, *reading, watch)
    seen_hours = seen.groupby("block").time.agg(["min", "max"]).map(pd.Timestamp.isoformat)
    model.card.update(
        data_hash=fingerprint(examples[[*SEQUENCE, "hs", "split"]].to_numpy().tolist()),
        data_until=examples.time.max().isoformat(),
        seen_periods=seen_hours.to_numpy().tolist(),
    )
    return model, history


def evaluate(
    stored: StoredModel, project: Project, params: Params, folder: Path
) -> tuple[dict[str, float], list[Section]]:
    model, sequences = HeightModel.of(stored), pd.read_parquet(project.table("sequences"))
    metrics, sections = evaluation.evaluate(model, _test_records(model, project, params), folder)
    return metrics, [*sections, report.data_section(_examples(project), sequences)]


def score(stored: StoredModel, project: Project, params: Params) -> Scores:
    model = HeightModel.of(stored)
    return evaluation.score(model, _test_records(model, project, params))


def latency_ms(stored: StoredModel) -> float:
    network = HeightModel.of(stored).network
    points = torch.rand(1, network.settings.pooled_points, network.own)
    tokens = Tokens(points, torch.rand(1, len(network.mean) - network.own), points[..., 0])
    return 1000 * min(timeit.repeat(lambda: network.heights(tokens, torch.tensor([[0]])), number=1))


def _examples(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.table("wave_height"))


def _test_records(model: HeightModel, project: Project, params: Params) -> list[Record]:
    """Those on the model's grids."""
    test = _examples(project).query("split == 'test'")
    return list(
        filter(model.accepts, labelled_records(test, project, *model.reading(params.radar)))
    )
