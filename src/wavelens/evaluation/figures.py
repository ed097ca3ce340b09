"""Figures of estimates against measurements."""

from pathlib import Path

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure


def draw_heights(table: pd.DataFrame, title: str, path: Path) -> None:
    """`table` has a row per sequence: time, zone, hs_buoy and hs."""
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    scatter, series = figure.subplots(1, 2, width_ratios=[1, 1.9])
    top = 1.08 * table[["hs", "hs_buoy"]].max(axis=None)
    for zone, rows in table.groupby("zone"):
        scatter.plot(rows.hs_buoy, rows.hs, "o", markersize=3.5, alpha=0.6, label=f"Zone {zone}")
    scatter.axline((0, 0), slope=1, color="0.3", linewidth=0.8)
    scatter.set(xlabel="Buoy Hs (m)", ylabel="Radar Hs (m)", xlim=(0, top), ylim=(0, top))
    scatter.set_aspect("equal")
    scatter.legend(frameon=False)

    recordings = table.groupby("time")[["hs", "hs_buoy"]].mean()
    series.plot(recordings.hs_buoy, "o", color="0.3", fillstyle="none", label="Buoy")
    series.plot(recordings.hs, ".", color="tab:red", label="Radar, zones averaged")
    dates = AutoDateLocator()
    series.xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates))
    series.set(xlabel="Time (UTC)", ylabel="Hs (m)", ylim=(0, top))
    series.legend(frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=110)
