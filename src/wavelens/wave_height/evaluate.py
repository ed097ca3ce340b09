"""Scoring a model on labelled records."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.common.files import write_csv
from wavelens.evaluation.metrics import BANDS_M, banded_height_errors, height_errors, relative_error
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.evaluation.report import Section
from wavelens.radar.record import Record
from wavelens.radar.wave_spectrum import WaveSpectrum
from wavelens.wave_height import report
from wavelens.wave_height.builtin import load_builtin
from wavelens.wave_height.estimators.snr import snr_heights, snr_rows
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.records import Labelled, by_zone, zone_labels
from wavelens.wave_height.sea_state import Tabulator
from wavelens.wave_height.uncalibrated import UncalibratedModel

BY_ZONE, BY_RECORDING = ["time", "zone"], ["time"]


def against_buoy(
    model: HeightModel, labelled: Sequence[Labelled], *groupings: list[str]
) -> list[pd.DataFrame]:
    """For each grouping, the predictions beside `hs_buoy` and the baselines' heights.

    The recordings are in order of time.
    """
    card, recordings = model.card, [each.zones for each in labelled]
    records = [record for zones in recordings for record in zones]
    known = pd.DataFrame(
        {
            "time": pd.to_datetime([each.time_ms for each in records], unit="ms", utc=True),
            "zone": np.array([record.zone for record in records], int),
            "hs_buoy": zone_labels(labelled),
            "wind_speed": by_zone(labelled, [each.wind_speed for each in labelled]),
            "block": by_zone(labelled, [each.block for each in labelled]),
            "hs_snr": snr_heights(snr_rows(recordings), card.snr),
            "hs_mean": card.hs_mean,
        }
    ).astype({"time": "datetime64[ms, UTC]"})
    readings = list(Predictor.of(model).read(records, []))

    def by(keys: list[str]) -> pd.DataFrame:
        table = Tabulator(model, per_zone="zone" in keys).table(readings).dropna(subset="hs")
        table = table.join(known.groupby(keys).mean(), keys)
        return table.assign(inside=table.hs_buoy.between(table.hs_low, table.hs_high))

    return [by(keys) for keys in groupings]


def evaluate(
    model: HeightModel, labelled: Sequence[Labelled], folder: Path
) -> tuple[dict[str, float], list[Section]]:
    """The metrics and the report's sections. Figures and predictions.csv go into `folder`."""
    zones, recordings = against_buoy(model, labelled, BY_ZONE, BY_RECORDING)
    whole = recordings.hs.to_numpy(), recordings.hs_buoy.to_numpy()
    buoy = zones.hs_buoy.to_numpy()
    metrics = banded_height_errors(zones.hs.to_numpy(), buoy) | {
        "zones_averaged_rmse": height_errors(*whole)["rmse"],
        "zones_averaged_relative_error": relative_error(*whole),
        "coverage": float(recordings.inside.mean()),
        "snr_rmse": height_errors(zones.hs_snr.to_numpy(), buoy)["rmse"],
        "baseline_rmse": height_errors(zones.hs_mean.to_numpy(), buoy)["rmse"],
    }
    builtin = UncalibratedModel(load_builtin(), model.card.site.antenna_height_m)
    uncalibrated = builtin.estimate([each.zones for each in labelled]).hs
    if len(uncalibrated) == len(zones) and np.isfinite(uncalibrated).all():
        zones["hs_builtin"] = uncalibrated
        metrics["builtin_rmse"] = height_errors(uncalibrated, buoy)["rmse"]
    kept = ["time", "zone", "hs_buoy", "hs", "hs_low", "hs_high", "hs_snr", "simulated"]
    write_csv(zones[kept].round({"hs_buoy": 3, "hs_snr": 3}), folder / "predictions.csv")

    attends = _draw_figures(model, labelled, zones, recordings, folder)
    return metrics, report.sections(zones, recordings, metrics, attends)


def _draw_figures(
    model: HeightModel,
    labelled: Sequence[Labelled],
    zones: pd.DataFrame,
    recordings: pd.DataFrame,
    folder: Path,
) -> bool:
    """Returns whether the model attends to points, and so has a figure of that."""
    from wavelens.wave_height import figures  # matplotlib is slow to load

    blocks = "simulated test blocks" if model.simulated else "test blocks"
    figures.draw_heights(zones, recordings, f"Wave height on {blocks}", folder / "heights.png")
    by_height = sorted(labelled, key=lambda each: each.hs)
    highest = by_height[-1]
    spectrum = WaveSpectrum(model.wave_shares([highest.zones])[0])
    figures.draw_sea_state(recordings, spectrum, highest.hs, folder / "sea_state.png")
    figures.draw_points_on_shell(_clearest(highest), spectrum, folder / "shell.png")
    shown = [by_height[(len(labelled) - 1) * percent // 100] for percent in (20, 80, 100)]
    attended = [
        figures.Attention(each.hs, _clearest(each), *scored)
        for each in shown
        if (scored := model.estimator.contributions(_clearest(each)))
    ]
    if attended:
        figures.draw_contributions(attended, folder / "contributions.png")
    return bool(attended)


def _clearest(recording: Labelled) -> Record:
    return max(recording.zones, key=lambda zone: zone.shell_share)


def comparison_scores(
    model: HeightModel, labelled: Sequence[Labelled], picture: Path | None
) -> tuple[dict[str, float], Measure]:
    """The columns of the paper's tables, and the error. Both are of single zones."""
    zones, recordings = against_buoy(model, labelled, BY_ZONE, BY_RECORDING)
    if picture:
        from wavelens.wave_height import figures

        figures.draw_heights(zones, recordings, "", picture)
    errors = banded_height_errors(zones.hs.to_numpy(), zones.hs_buoy.to_numpy())
    names = "rmse", "correlation", *(f"{band}_rmse" for band in BANDS_M), "bias"
    return {name: errors.get(name, np.nan) for name in names}, rmse("RMSE", zones, "hs")


def rmse(name: str, rows: pd.DataFrame, column: str) -> Measure:
    loss = (rows[column] - rows.hs_buoy) ** 2
    return Measure(name, rows[["block"]].assign(loss=loss, weight=1), root=True)


def score(model: HeightModel, labelled: Sequence[Labelled]) -> Scores:
    """The errors that promotion goes by, on recordings outside the periods that it learnt."""
    (test,) = against_buoy(model, labelled, BY_ZONE)
    unable = "the champion was trained for another grid" if test.empty else ""
    periods = pd.DataFrame(model.card.seen_periods).apply(pd.to_datetime, format="ISO8601")
    seen = pd.IntervalIndex.from_arrays(*periods.to_numpy().T, closed="both")
    test = test[seen.get_indexer(test.time.astype(seen.left.dtype)) < 0].set_index(BY_ZONE)
    is_snr = model.card.settings.model == "snr"
    return Scores(
        error=rmse("RMSE", test, "hs"),
        baseline=rmse("predicting the mean", test, "hs_mean"),
        classical=None if is_snr else rmse("the SNR method", test, "hs_snr"),
        guarded=rmse("RMSE in high seas", test[test.hs_buoy > BANDS_M["high"][0]], "hs"),
        simulated=model.simulated,
        unable=unable,
    )
