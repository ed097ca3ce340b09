"""The wave-height task."""

import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from wavelens.cache import Cache, fingerprint
from wavelens.evaluation.metrics import BANDS_M, banded_height_errors, height_errors, relative_error
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.files import write_csv
from wavelens.models.storage import StoredModel
from wavelens.pipeline.prepare import indexed_records, read_sequences
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.settings import Params
from wavelens.training.loop import Epoch, Watch
from wavelens.wave_height import train as training
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.records import record_table
from wavelens.wave_height.tokens import Tokens

SEQUENCE = ["digest", "zone"]


def train(project: Project, params: Params, watch: Watch) -> tuple[StoredModel, list[Epoch]]:
    examples = _examples(project)
    table = _with_records(examples, read_sequences(project))
    learnt, held_out = (
        table[table.split == side].to_dict("records") for side in ("train", "validation")
    )
    model, history = training.train(
        learnt, held_out, params.wave_height, params.station, params.extract, watch
    )
    seen = examples[examples.split.isin(["train", "validation"])]
    seen_hours = seen.groupby("block").time.agg(["min", "max"]).map(pd.Timestamp.isoformat)
    model.card.update(
        simulated=bool(examples.simulated.any()),
        data_hash=fingerprint(examples[[*SEQUENCE, "hs", "split"]].to_numpy().tolist()),
        data_until=examples.time.max().isoformat(),
        seen_periods=seen_hours.to_numpy().tolist(),
    )
    return model, history


def evaluate(
    stored: StoredModel, project: Project, params: Params, folder: Path
) -> dict[str, float]:
    from wavelens.evaluation.figures import draw_heights  # matplotlib is slow to load

    test = _test_heights(stored, project, params)
    estimated, measured = test.hs.to_numpy(), test.hs_buoy.to_numpy()
    metrics = banded_height_errors(estimated, measured)
    recordings = test.groupby("time")[["hs", "hs_buoy"]].mean().to_numpy()
    metrics["zones_averaged_rmse"] = height_errors(*recordings.T)["rmse"]
    metrics["zones_averaged_relative_error"] = relative_error(*recordings.T)
    metrics["baseline_rmse"] = height_errors(
        np.full_like(measured, stored.card["hs_mean"]), measured
    )["rmse"]

    simulated = stored.card["simulated"]
    table = test[["time", "zone", "hs_buoy", "hs"]].round({"hs": 3, "hs_buoy": 3})
    write_csv(table.assign(simulated=simulated), folder / "predictions.csv")
    blocks = "simulated test blocks" if simulated else "test blocks"
    title = f"Wave height on {blocks}: RMSE {metrics['rmse']:.2f} m per zone"
    draw_heights(table, title, folder / "heights.png")
    return metrics


def score(stored: StoredModel, project: Project, params: Params) -> Scores:
    test = _test_heights(stored, project, params)
    unable = "the champion was trained for another grid" if test.empty else ""
    periods = pd.DataFrame(stored.card["seen_periods"]).apply(pd.to_datetime, format="ISO8601")
    seen = pd.IntervalIndex.from_arrays(*periods.to_numpy().T, closed="both")
    test = test[seen.get_indexer(test.time.astype(seen.left.dtype)) < 0].set_index(SEQUENCE)

    def rmse(name: str, rows: pd.DataFrame, estimate: pd.Series | float) -> Measure:
        return Measure(
            name, rows[["block"]].assign(loss=(estimate - rows.hs_buoy) ** 2, weight=1), root=True
        )

    high = test[test.hs_buoy > BANDS_M["high"][0]]
    return Scores(
        error=rmse("RMSE", test, test.hs),
        baseline=rmse("predicting the mean", test, stored.card["hs_mean"]),
        guarded=rmse("RMSE in high seas", high, high.hs),
        simulated=stored.card["simulated"],
        unable=unable,
    )


def latency_ms(stored: StoredModel) -> float:
    model = HeightModel.of(stored)
    settings, pool = model.network.settings, model.extract.points
    points = torch.rand(1, pool, len(settings.point_features))
    tokens = Tokens(points, torch.rand(1, len(settings.sequence_features)), points[..., 0])
    return 1000 * min(timeit.repeat(lambda: model.network.heights(tokens), number=1))


def summarise(metrics: dict[str, float]) -> str:
    names = ("rmse", "bias", "mae", "correlation", "scatter_index")
    lines = [
        f"{'Hs (m)':<10}{'sequences':>10}{'RMSE':>8}{'bias':>8}{'MAE':>8}{'corr.':>8}{'SI':>8}"
    ]
    bands = {
        f"{band}_": f"{low:g} to {high:g}" if np.isfinite(high) else f"above {low:g}"
        for band, (low, high) in BANDS_M.items()
    }
    for prefix, label in {"": "all", **bands}.items():
        cells = (
            f"{metrics[prefix + n]:8.3f}" if prefix + n in metrics else f"{'-':>8}" for n in names
        )
        lines.append(f"{label:<10}{metrics[prefix + 'count']:>10.0f}{''.join(cells)}")
    lines.append(
        f"RMSE with zones averaged {metrics['zones_averaged_rmse']:.3f} m; "
        f"of predicting the mean {metrics['baseline_rmse']:.3f} m."
    )
    return "\n".join(lines)


def _examples(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.processed("wave_height") / "examples.parquet")


def _with_records(examples: pd.DataFrame, sequences: pd.DataFrame) -> pd.DataFrame:
    return examples.merge(sequences.drop(columns=["time", "simulated"]), on=SEQUENCE)


def _test_heights(stored: StoredModel, project: Project, params: Params) -> pd.DataFrame:
    """The test examples on the model's grids, with its `hs` beside `hs_buoy`."""
    model = HeightModel.of(stored)
    test = _examples(project).query("split == 'test'")
    if model.extract == params.extract:
        sequences = read_sequences(project)
    else:  # an older model is owed the points that it was trained on
        index = pd.read_parquet(project.processed("recordings") / "index.parquet")
        archive = Archive(params.station, Cache(project.cache))
        index = index[index.digest.isin(test.digest)]
        sequences = record_table(indexed_records(index, project, archive, model.extract))
    table = _with_records(test, sequences).rename(columns={"hs": "hs_buoy"})
    table = table[[model.accepts(record) for record in table.to_dict("records")]]
    return table.assign(hs=model.heights(table.to_dict("records")))
