"""The wave-height task."""

import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.cache import fingerprint
from wavelens.evaluation.promotion import Scores
from wavelens.evaluation.report import Section
from wavelens.models.storage import StoredModel
from wavelens.pipeline.sequences import SEQUENCE, labelled_recordings
from wavelens.project import Project
from wavelens.radar.extraction import extract
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import RadarSettings, Site
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording
from wavelens.settings import Params
from wavelens.training.loop import Epoch, Watch
from wavelens.wave_height import evaluate as evaluation
from wavelens.wave_height import report
from wavelens.wave_height import train as training
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.records import Labelled

ERROR = evaluation.ERROR


def train(project: Project, params: Params, watch: Watch) -> tuple[StoredModel, list[Epoch]]:
    examples, reading = _examples(project), (params.station, params.extract)
    seen = examples.query("split in ('train', 'validation')")
    labelled = labelled_recordings(seen, project, *reading)
    model, history = training.train(labelled, params.wave_height, *reading, watch)
    seen_hours = seen.groupby("block").time.agg(["min", "max"]).map(pd.Timestamp.isoformat)
    card = replace(
        model.card,
        data_hash=fingerprint(examples[[*SEQUENCE, "hs", "split"]].to_numpy().tolist()),
        data_until=examples.time.max().isoformat(),
        seen_periods=seen_hours.to_numpy().tolist(),
    )
    return replace(model, card=card).stored(), history


def evaluate(
    stored: StoredModel, project: Project, params: Params, folder: Path
) -> tuple[dict[str, float], list[Section]]:
    model, sequences = HeightModel.of(stored), pd.read_parquet(project.table("sequences"))
    metrics, sections = evaluation.evaluate(model, _test_split(model, project, params), folder)
    return metrics, [*sections, report.data_section(_examples(project), sequences)]


def score(stored: StoredModel, project: Project, params: Params) -> Scores:
    model = HeightModel.of(stored)
    return evaluation.score(model, _test_split(model, project, params))


def latency_ms(stored: StoredModel) -> float:
    """From one zone's record, whose size hardly depends on the grid, to its height."""
    model, station = HeightModel.of(stored), Station(Site(), RadarSettings(cells=64, frames=16))
    recording = Recording(np.datetime64(0, "s"), SeaState(hs=2, tp=8, direction=0), station, (0,))
    record = extract(recording.sequence(1), model.card.extract, None)
    return 1000 * min(timeit.repeat(lambda: model.estimate([[record]]), number=1))


def _examples(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.table("wave_height"))


def _test_split(model: HeightModel, project: Project, params: Params) -> list[Labelled]:
    """The zones that the model can take."""
    test = _examples(project).query("split == 'test'")
    return [
        replace(each, zones=zones)
        for each in labelled_recordings(test, project, *model.reading(params.radar))
        if (zones := [zone for zone in each.zones if not model.refusal(zone)])
    ]
