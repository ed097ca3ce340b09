"""Figures of heights against the buoy's, and of what the model sees."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from wavelens.evaluation.figures import DPI
from wavelens.radar.dispersion import aliased, intrinsic_frequency, shell_offset, shell_thickness
from wavelens.radar.extraction import Record, current_of, points_of
from wavelens.radar.picture import draw_shell
from wavelens.radar.sequence import Grid
from wavelens.radar.shell import FREQUENCIES_HZ
from wavelens.radar.waves import WaveSpectrum
from wavelens.wave_height.model import HeightModel

SHOWN_POINTS = 512
BLUE, ORANGE = "#0072b2", "#e69f00"


def draw_heights(zones: pd.DataFrame, recordings: pd.DataFrame, title: str, path: Path) -> None:
    """Both tables are predictions with `hs_buoy` beside them."""
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    series, scatter = figure.subplots(1, 2, width_ratios=[2.1, 1])
    top = 1.05 * recordings[["hs_high", "hs_buoy"]].max(axis=None)
    series.vlines(recordings.time, recordings.hs_low, recordings.hs_high, BLUE, alpha=0.3, lw=3)
    series.plot(recordings.time, recordings.hs, ".", color=BLUE, label="Radar, with 90% interval")
    series.plot(recordings.time, recordings.hs_buoy, "x", color="0.15", ms=4, label="Buoy")
    dates = AutoDateLocator()
    series.xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates))
    series.set(xlabel="Time (UTC)", ylabel="Hs (m)", ylim=(0, top))
    series.legend(frameon=False)

    scatter.plot(zones.hs_buoy, zones.hs_snr, ".", color=ORANGE, alpha=0.5, label="SNR method")
    scatter.plot(zones.hs_buoy, zones.hs, ".", color=BLUE, alpha=0.6, label="This model")
    scatter.axline((0, 0), slope=1, color="0.3", linewidth=0.8)
    scatter.set(xlabel="Buoy Hs (m)", ylabel="Radar Hs per zone (m)", xlim=(0, top), ylim=(0, top))
    scatter.set_aspect("equal")
    scatter.legend(frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=DPI)


def draw_points_on_shell(record: Record, depth_m: float, path: Path) -> None:
    """After the paper's Figure 1."""
    points, grid = points_of(record)[:SHOWN_POINTS], Grid.of(record)
    k, current = np.hypot(points[:, 0], points[:, 1]), current_of(record).velocity
    offset = shell_offset(points, grid, depth_m, current)
    on_shell = np.abs(offset) < shell_thickness(k, grid, depth_m)
    figure = Figure(figsize=(12, 5), layout="constrained")
    space = figure.add_subplot(1, 2, 1, projection="3d")
    reach = 1.1 * np.quantile(k, 0.98)
    radius, angle = np.meshgrid(np.linspace(0, reach, 13), np.linspace(0, 2 * np.pi, 37))
    kx, ky = radius * np.sin(angle), radius * np.cos(angle)
    shell = intrinsic_frequency(radius, depth_m) + kx * current[0] + ky * current[1]
    space.plot_wireframe(kx, ky, np.abs(aliased(shell, grid)), color="0.6", linewidth=0.3)
    space.scatter(*points[k < reach, :3].T, c=np.where(on_shell, BLUE, ORANGE)[k < reach], s=6)
    space.set(xlabel="kx (rad/m)", ylabel="ky (rad/m)", zlabel="Frequency (rad/s)")
    space.locator_params(nbins=5)
    space.set_title(
        f"{on_shell.mean():.0%} of the top {len(points)} points lie on the shell (blue)"
    )

    line = figure.add_subplot(1, 2, 2)
    omegas, bins = np.unique(points[:, 2], return_inverse=True)
    summed = np.bincount(bins, points[:, 3])
    density = WaveSpectrum.of([record], depth_m).shares.sum(axis=1) / FREQUENCIES_HZ
    line.plot(omegas, summed / summed.max(), ".-", color=BLUE, label="The points' power")
    line.plot(
        2 * np.pi * FREQUENCIES_HZ, density / density.max(), color="0.3", label="Wave spectrum"
    )
    line.set(xlabel="Frequency (rad/s)", ylabel="Share of the peak", xlim=(0.2, 1.8))
    line.legend(frameon=False)
    figure.savefig(path, dpi=DPI)


def draw_contributions(records: Sequence[Record], model: HeightModel, path: Path) -> None:
    """After the paper's Figure 4. Each record has its label under `hs`."""
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    panels = figure.subplots(1, len(records), sharey=True, squeeze=False)[0]
    for axes, record in zip(panels, records, strict=True):
        points, scores = model.contributions(record)
        order, k = np.argsort(scores), np.hypot(points[:, 0], points[:, 1])
        grid, shift = Grid.of(record), points[:, :2] @ current_of(record).velocity
        omega = np.abs(aliased(points[:, 2] - shift, grid))
        draw_shell(axes, grid, model.station.site.depth_m)
        dots = axes.scatter(k[order], omega[order], 14, scores[order], linewidths=0, zorder=3)
        axes.set(title=f"Hs {record['hs']:.1f} m", ylabel="")
        figure.colorbar(dots, label="Contribution score", location="bottom", aspect=30)
    panels[0].set(ylabel="Frequency, less the current's shift (rad/s)")
    panels[-1].legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=DPI)
