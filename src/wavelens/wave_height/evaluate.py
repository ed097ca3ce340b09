"""Score a model on labelled records, and set the result out for the report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.evaluation.metrics import BANDS_M, banded_height_errors, height_errors, relative_error
from wavelens.evaluation.report import Section, cells
from wavelens.files import write_csv
from wavelens.radar.extraction import Record
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import Predictor
from wavelens.wave_height.snr import snr_heights

WINDS_M_S = [0, 5, 8, 12, np.inf]
ERRORS = {
    "rmse": "RMSE",
    "bias": "bias",
    "mae": "MAE",
    "correlation": "corr.",
    "scatter_index": "SI",
}
METHODS = {"hs": "This model", "hs_snr": "SNR method", "hs_mean": "Predicting the mean"}


def against_buoy(model: HeightModel, records: Sequence[Record], per_zone: bool) -> pd.DataFrame:
    """Predictions beside `hs_buoy` and the baselines'. The records are labelled, and by time."""
    snr = snr_heights(records, model.card["snr"], model.station.site.depth_m)
    known = pd.DataFrame(records, columns=["time", "zone", "hs", "wind_speed", "block"])
    known = known.astype({"time": "datetime64[ms, UTC]", "hs": float})  # also when there are none
    keys = ["time", "zone"] if per_zone else ["time"]
    known = known.assign(hs_snr=snr).rename(columns={"hs": "hs_buoy"}).groupby(keys).mean()
    table = (
        Predictor.of(model).estimate(records, [], per_zone).dropna(subset="hs").join(known, keys)
    )
    inside = table.hs_buoy.between(table.hs_low, table.hs_high)
    return table.assign(hs_mean=model.card["hs_mean"], inside=inside)


def evaluate(
    model: HeightModel, records: Sequence[Record], folder: Path
) -> tuple[dict[str, float], list[Section]]:
    from wavelens.wave_height import figures  # matplotlib is slow to load

    zones, recordings = (against_buoy(model, records, per_zone) for per_zone in (True, False))
    whole = recordings.hs.to_numpy(), recordings.hs_buoy.to_numpy()
    metrics = banded_height_errors(zones.hs.to_numpy(), zones.hs_buoy.to_numpy()) | {
        "zones_averaged_rmse": height_errors(*whole)["rmse"],
        "zones_averaged_relative_error": relative_error(*whole),
        "coverage": float(recordings.inside.mean()),
        "snr_rmse": _errors(zones, "hs_snr")["RMSE"],
        "baseline_rmse": _errors(zones, "hs_mean")["RMSE"],
    }
    kept = ["time", "zone", "hs_buoy", "hs", "hs_low", "hs_high", "hs_snr", "simulated"]
    write_csv(zones[kept].round({"hs_buoy": 3, "hs_snr": 3}), folder / "predictions.csv")

    blocks = "simulated test blocks" if model.card["simulated"] else "test blocks"
    figures.draw_heights(zones, recordings, f"Wave height on {blocks}", folder / "heights.png")
    by_height = sorted(records, key=lambda record: (record["hs"], record["shell_share"]))
    shown = [by_height[(len(records) - 1) * percent // 100] for percent in (20, 80, 100)]
    figures.draw_points_on_shell(shown[-1], model.station.site.depth_m, folder / "shell.png")
    figures.draw_contributions(shown, model, folder / "contributions.png")
    return metrics, _sections(zones, metrics, shown[-1]["hs"])


def summarise(metrics: dict[str, float]) -> str:
    lines = [f"{'Hs (m)':<10}{'sequences':>10}" + "".join(f"{word:>8}" for word in ERRORS.values())]
    bands = {f"{band}_": _span(*limits) for band, limits in BANDS_M.items()}
    for prefix, label in {"": "all", **bands}.items():
        row = (
            f"{metrics[prefix + n]:8.3f}" if prefix + n in metrics else f"{'-':>8}" for n in ERRORS
        )
        lines.append(f"{label:<10}{metrics[prefix + 'count']:>10.0f}{''.join(row)}")
    return "\n".join([*lines, _headline(metrics)])


def _headline(metrics: dict[str, float]) -> str:
    return (
        f"RMSE per zone {metrics['rmse']:.3f} m, against {metrics['snr_rmse']:.3f} for the SNR "
        f"method and {metrics['baseline_rmse']:.3f} for the mean.\nPer recording it is "
        f"{metrics['zones_averaged_rmse']:.3f} m, and the 90% intervals hold "
        f"{metrics['coverage']:.0%} of the buoy's heights."
    )


def _sections(zones: pd.DataFrame, metrics: dict[str, float], highest_m: float) -> list[Section]:
    def banded(values: pd.Series, edges: list[float]) -> pd.Series:
        return pd.cut(values, edges, labels=list(map(_span, edges, edges[1:])), include_lowest=True)

    def by(name: str, groups: pd.Series) -> list[list[str]]:
        rows = {
            group: _errors(rows, "hs")
            | {
                "in interval": f"{rows.inside.mean():.0%}",
                "SNR RMSE": _errors(rows, "hs_snr")["RMSE"],
            }
            for group, rows in zones.groupby(groups, observed=True)
        }
        return cells(pd.DataFrame.from_dict(rows, "index").rename_axis(name))

    edges = [0, *(high for _, high in BANDS_M.values())]
    tables = [by("Buoy Hs (m)", banded(zones.hs_buoy, edges)), by("Zone", zones.zone)]
    if zones.wind_speed.notna().any():
        tables.append(by("Wind (m/s)", banded(zones.wind_speed, WINDS_M_S)))
    unverified = (
        "" if metrics["high_count"] else " No test sea was above 4 m: storms are unverified."
    )
    methods = {name: _errors(zones, column) for column, name in METHODS.items()}
    return [
        Section("Radar against buoy", _headline(metrics) + unverified, "heights.png"),
        Section(
            "Baselines",
            "Per zone, in metres. The SNR method is Hs = a + b sqrt(SNR), calibrated for each zone "
            "on the same labels. SI is the scatter index.",
            tables=[cells(pd.DataFrame.from_dict(methods, "index"))],
        ),
        Section(
            "Errors by sea, zone and wind", "In metres. The wind is the buoy's.", tables=tables
        ),
        Section(
            "Points on the dispersion shell",
            f"One zone of the highest test sea, {highest_m:.1f} m. The shell is shifted by the "
            "fitted current, and folds down where the antenna turns too slowly for the waves.",
            "shell.png",
        ),
        Section(
            "What the network attends to",
            "A point's score is the cosine between its own features and the mean of all points'.",
            "contributions.png",
        ),
    ]


def _errors(table: pd.DataFrame, column: str) -> dict[str, float]:
    errors = height_errors(table[column].to_numpy(), table.hs_buoy.to_numpy())
    return {"sequences": len(table)} | {word: errors.get(n, np.nan) for n, word in ERRORS.items()}


def _span(low: float, high: float) -> str:
    return f"{low:g} to {high:g}" if np.isfinite(high) else f"above {low:g}"
