"""Errors of wave height, set out for people."""

import numpy as np
import pandas as pd

from wavelens.common.qartod import NAMES
from wavelens.evaluation.metrics import BANDS_M, height_errors
from wavelens.evaluation.report import Section, cells
from wavelens.wave_height.columns import COLUMNS, DECIMALS

WINDS_M_S = [0, 5, 8, 12, np.inf]
ERRORS = {
    "rmse": "RMSE",
    "bias": "bias",
    "mae": "MAE",
    "correlation": "corr.",
    "scatter_index": "SI",
}
METHODS = {
    "hs": "This model",
    "hs_builtin": "Built-in model, with no labels",
    "hs_snr": "SNR method",
    "hs_mean": "Predicting the mean",
}


def summarise(metrics: dict[str, float]) -> str:
    """The errors as a small table and a headline, for the terminal."""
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


def sections(
    zones: pd.DataFrame, recordings: pd.DataFrame, metrics: dict[str, float], attends: bool
) -> list[Section]:
    """The report's sections. `attends` says whether there is a figure of contributions."""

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
    methods = {name: _errors(zones, column) for column, name in METHODS.items() if column in zones}
    attention = Section(
        "What the network attends to",
        "A point's score is the cosine between its own features and the mean of all points'.",
        "contributions.png",
    )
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
        _sea_state_section(recordings),
        Section(
            "Points on the dispersion shell",
            f"One zone of the highest test sea, {zones.hs_buoy.max():.1f} m. The shell is "
            "shifted by the fitted current, and folds down where the antenna turns too slowly for "
            "the waves.",
            "shell.png",
        ),
        *[attention] * attends,
    ]


def _sea_state_section(recordings: pd.DataFrame) -> Section:
    ranges = recordings[list(DECIMALS)].agg(["count", "min", "median", "max"]).T
    ranges = ranges.rename(columns={"count": "recordings"})
    ranges.index = [f"{COLUMNS[name].long_name} ({COLUMNS[name].units})" for name in DECIMALS]
    return Section(
        "The whole sea state",
        "Of the test recordings, from the radar alone. A current or a depth is given only where "
        "the waves show it.",
        "sea_state.png",
        [cells(ranges.map(lambda value: f"{value:.4g}", na_action="ignore"))],
    )


def _errors(table: pd.DataFrame, column: str) -> dict[str, float]:
    errors = height_errors(table[column].to_numpy(), table.hs_buoy.to_numpy())
    return {"sequences": len(table)} | {word: errors.get(n, np.nan) for n, word in ERRORS.items()}


def _span(low: float, high: float) -> str:
    return f"{low:g} to {high:g}" if np.isfinite(high) else f"above {low:g}"


def data_section(examples: pd.DataFrame, sequences: pd.DataFrame) -> Section:
    """The report's account of the split, and of the sequences' quality."""
    sides = examples.groupby("split").agg(
        recordings=("time", "nunique"),
        sequences=("hs", "size"),
        **{"lowest Hs (m)": ("hs", "min"), "highest Hs (m)": ("hs", "max")},
    )
    causes = sequences.reason.str.replace(r"\d+%", "part", regex=True)
    verdicts = sequences.quality.map(NAMES) + (": " + causes).where(causes != "", "")
    modelled = bool(np.any(examples.get("modelled", False)))
    counts = verdicts.value_counts().rename_axis("Quality").to_frame("sequences")
    return Section(
        "Data and quality",
        f"Of {len(sequences)} sequences from {sequences.time.min():%Y-%m-%d} to "
        f"{sequences.time.max():%Y-%m-%d}, {len(examples)} are usable and labelled."
        + " Labels come from a wave model, so errors are against that model."
        * modelled,
        tables=[cells(sides.rename_axis("Split")), cells(counts)],
    )
