"""Scoring a model on labelled records."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wavelens.evaluation.metrics import BANDS_M, banded_height_errors, height_errors, relative_error
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.evaluation.report import Section
from wavelens.files import write_csv
from wavelens.radar.extraction import Record
from wavelens.wave_height import report
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.snr import snr_heights

ERROR = "RMSE (m)"
BY_ZONE, BY_RECORDING = ["time", "zone"], ["time"]


def against_buoy(
    model: HeightModel, records: Sequence[Record], *groupings: list[str]
) -> list[pd.DataFrame]:
    """For each grouping, the predictions beside `hs_buoy` and the baselines' heights.

    The records are labelled, and in order of time.
    """
    snr = snr_heights(records, model.card["snr"], model.station.site.depth_m)
    known = pd.DataFrame(records, columns=["time", "zone", "hs", "wind_speed", "block"])
    known = known.astype({"time": "datetime64[ms, UTC]", "hs": float})  # also when there are none
    known = known.assign(hs_snr=snr, hs_mean=model.card["hs_mean"]).rename(
        columns={"hs": "hs_buoy"}
    )
    predictor = Predictor.of(model)
    readings = list(predictor.read(records, []))

    def by(keys: list[str]) -> pd.DataFrame:
        table = predictor.table(readings, per_zone="zone" in keys).dropna(subset="hs")
        table = table.join(known.groupby(keys).mean(), keys)
        return table.assign(inside=table.hs_buoy.between(table.hs_low, table.hs_high))

    return [by(keys) for keys in groupings]


def evaluate(
    model: HeightModel, records: Sequence[Record], folder: Path
) -> tuple[dict[str, float], list[Section]]:
    from wavelens.wave_height import figures  # matplotlib is slow to load

    zones, recordings = against_buoy(model, records, BY_ZONE, BY_RECORDING)
    whole = recordings.hs.to_numpy(), recordings.hs_buoy.to_numpy()
    buoy = zones.hs_buoy.to_numpy()
    metrics = banded_height_errors(zones.hs.to_numpy(), buoy) | {
        "zones_averaged_rmse": height_errors(*whole)["rmse"],
        "zones_averaged_relative_error": relative_error(*whole),
        "coverage": float(recordings.inside.mean()),
        "snr_rmse": height_errors(zones.hs_snr.to_numpy(), buoy)["rmse"],
        "baseline_rmse": height_errors(zones.hs_mean.to_numpy(), buoy)["rmse"],
    }
    kept = ["time", "zone", "hs_buoy", "hs", "hs_low", "hs_high", "hs_snr", "simulated"]
    write_csv(zones[kept].round({"hs_buoy": 3, "hs_snr": 3}), folder / "predictions.csv")

    blocks = "simulated test blocks" if model.card["simulated"] else "test blocks"
    figures.draw_heights(zones, recordings, f"Wave height on {blocks}", folder / "heights.png")
    by_height = sorted(records, key=lambda record: (record["hs"], record["shell_share"]))
    shown = [by_height[(len(records) - 1) * percent // 100] for percent in (20, 80, 100)]
    figures.draw_points_on_shell(shown[-1], model.station.site.depth_m, folder / "shell.png")
    figures.draw_contributions(shown, model, folder / "contributions.png")
    return metrics, report.sections(zones, metrics, shown[-1]["hs"])


def score(model: HeightModel, records: Sequence[Record]) -> Scores:
    """For promotion, on those of the records that lie outside the periods that it learnt from."""
    (test,) = against_buoy(model, records, BY_ZONE)
    unable = "the champion was trained for another grid" if test.empty else ""
    periods = pd.DataFrame(model.card["seen_periods"]).apply(pd.to_datetime, format="ISO8601")
    seen = pd.IntervalIndex.from_arrays(*periods.to_numpy().T, closed="both")
    test = test[seen.get_indexer(test.time.astype(seen.left.dtype)) < 0].set_index(BY_ZONE)

    def rmse(name: str, rows: pd.DataFrame, column: str) -> Measure:
        loss = (rows[column] - rows.hs_buoy) ** 2
        return Measure(name, rows[["block"]].assign(loss=loss, weight=1), root=True)

    return Scores(
        error=rmse("RMSE", test, "hs"),
        baseline=rmse("predicting the mean", test, "hs_mean"),
        classical=rmse("the SNR method", test, "hs_snr"),
        guarded=rmse("RMSE in high seas", test[test.hs_buoy > BANDS_M["high"][0]], "hs"),
        simulated=model.card["simulated"],
        unable=unable,
    )
