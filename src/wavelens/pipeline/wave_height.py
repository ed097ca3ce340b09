"""The wave-height task."""

import timeit
from pathlib import Path

import pandas as pd
import torch

from wavelens.cache import Cache, fingerprint
from wavelens.evaluation.metrics import BANDS_M
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.evaluation.report import Section, cells
from wavelens.models.storage import StoredModel
from wavelens.pipeline.prepare import indexed_records, read_index, read_sequences
from wavelens.project import Project
from wavelens.qartod import NAMES
from wavelens.radar.archive import Archive
from wavelens.radar.extraction import Record
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import ExtractSettings
from wavelens.settings import Params
from wavelens.training.loop import Epoch, Watch
from wavelens.wave_height import evaluate as evaluation
from wavelens.wave_height import train as training
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.tokens import Tokens

ERROR = "RMSE (m)"
SEQUENCE = ["digest", "zone"]
summarise = evaluation.summarise


def train(project: Project, params: Params, watch: Watch) -> tuple[StoredModel, list[Epoch]]:
    examples = _examples(project)
    seen = examples[examples.split.isin(["train", "validation"])]
    records = _labelled_records(seen, project, params.station, params.extract)
    model, history = training.train(
        records, params.wave_height, params.station, params.extract, watch
    )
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
    model = HeightModel.of(stored)
    metrics, sections = evaluation.evaluate(model, _test_records(model, project, params), folder)
    return metrics, [*sections, _data_section(_examples(project), read_sequences(project))]


def score(stored: StoredModel, project: Project, params: Params) -> Scores:
    model = HeightModel.of(stored)
    test = evaluation.against_buoy(model, _test_records(model, project, params), per_zone=True)
    unable = "the champion was trained for another grid" if test.empty else ""
    periods = pd.DataFrame(stored.card["seen_periods"]).apply(pd.to_datetime, format="ISO8601")
    seen = pd.IntervalIndex.from_arrays(*periods.to_numpy().T, closed="both")
    test = test[seen.get_indexer(test.time.astype(seen.left.dtype)) < 0].set_index(["time", "zone"])

    def rmse(name: str, rows: pd.DataFrame, column: str) -> Measure:
        loss = (rows[column] - rows.hs_buoy) ** 2
        return Measure(name, rows[["block"]].assign(loss=loss, weight=1), root=True)

    return Scores(
        error=rmse("RMSE", test, "hs"),
        baseline=rmse("predicting the mean", test, "hs_mean"),
        classical=rmse("the SNR method", test, "hs_snr"),
        guarded=rmse("RMSE in high seas", test[test.hs_buoy > BANDS_M["high"][0]], "hs"),
        simulated=stored.card["simulated"],
        unable=unable,
    )


def latency_ms(stored: StoredModel) -> float:
    network = HeightModel.of(stored).network
    points = torch.rand(1, network.settings.pooled_points, network.own)
    tokens = Tokens(points, torch.rand(1, len(network.mean) - network.own), points[..., 0])
    return 1000 * min(timeit.repeat(lambda: network.heights(tokens, torch.tensor([[0]])), number=1))


def _examples(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.processed("wave_height") / "examples.parquet")


def _labelled_records(
    examples: pd.DataFrame, project: Project, station: Station, extract: ExtractSettings
) -> list[Record]:
    """From the cache, or else from the raw files, in order of time."""
    labels = examples.set_index(SEQUENCE).to_dict("index")
    index, archive = read_index(project), Archive(station, Cache(project.cache))
    index = index.merge(examples[SEQUENCE], on=SEQUENCE)
    return [
        record | labels[record["digest"], record["zone"]]
        for record in indexed_records(index, project, archive, extract, all_needed=True)
    ]


def _test_records(model: HeightModel, project: Project, params: Params) -> list[Record]:
    """Those on the model's grids. An older model is owed the extraction that it was trained on."""
    test, station = (
        _examples(project).query("split == 'test'"),
        Station(model.station.site, params.radar),
    )
    return list(filter(model.accepts, _labelled_records(test, project, station, model.extract)))


def _data_section(examples: pd.DataFrame, sequences: pd.DataFrame) -> Section:
    sides = examples.groupby("split").agg(
        recordings=("time", "nunique"),
        sequences=("hs", "size"),
        **{"lowest Hs (m)": ("hs", "min"), "highest Hs (m)": ("hs", "max")},
    )
    causes = sequences.reason.str.replace(r"\d+%", "part", regex=True)
    verdicts = sequences.quality.map(NAMES) + (": " + causes).where(causes != "", "")
    counts = verdicts.value_counts().rename_axis("Quality").to_frame("sequences")
    return Section(
        "Data and quality",
        f"Of {len(sequences)} sequences from {sequences.time.min():%Y-%m-%d} to "
        f"{sequences.time.max():%Y-%m-%d}, {len(examples)} are usable and labelled.",
        tables=[cells(sides.rename_axis("Split")), cells(counts)],
    )
