"""Figures of heights against the buoy's, and of what the model sees."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from wavelens.common.arrays import Array
from wavelens.evaluation.figures import DPI
from wavelens.radar.dispersion import aliased, intrinsic_frequency, shell_offset, shell_thickness
from wavelens.radar.picture import draw_shell
from wavelens.radar.record import Record
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ
from wavelens.radar.wave_spectrum import WaveSpectrum

SHOWN_POINTS = 512
BLUE, ORANGE, GREEN, INK = "#0072b2", "#e69f00", "#009e73", "0.15"


def _systems(quantity: str) -> dict[str, tuple[str, str, str]]:
    return {
        f"swell_{quantity}": ("Swell", "o", BLUE),
        f"wind_sea_{quantity}": ("Wind sea", "^", ORANGE),
    }


# By each panel's label: its columns, with their names, markers and colours.
SEA_STATE_PANELS = {
    "Height (m)": _systems("hs") | {"hs": ("Hs", "+", INK), "hmax": ("Hmax", "x", GREEN)},
    "Period (s)": _systems("tp") | {"tp": ("Peak", "+", INK), "tm02": ("Tm02", "x", GREEN)},
    "From (°)": _systems("direction")
    | {"direction": ("Peak", "+", INK), "spread": ("Spread", "x", GREEN)},
    "Current (m/s)": {"current_speed": ("Speed", "+", INK)},
    "Depth (m)": {"depth": ("Depth", "+", INK)},
}


def draw_heights(zones: pd.DataFrame, recordings: pd.DataFrame, title: str, path: Path) -> None:
    """Plot heights over time and against the buoy's. Both tables have `hs_buoy`."""
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    series, scatter = figure.subplots(1, 2, width_ratios=[2.1, 1])
    top = 1.05 * recordings[["hs_high", "hs_buoy"]].max(axis=None)
    series.vlines(recordings.time, recordings.hs_low, recordings.hs_high, BLUE, alpha=0.3, lw=3)
    series.plot(recordings.time, recordings.hs, ".", color=BLUE, label="Radar, with 90% interval")
    series.plot(recordings.time, recordings.hs_buoy, "x", color="0.15", ms=4, label="Buoy")
    _date_axis(series)
    series.set(ylabel="Hs (m)", ylim=(0, top))
    series.legend(frameon=False)

    scatter.plot(zones.hs_buoy, zones.hs_snr, ".", color=ORANGE, alpha=0.5, label="SNR method")
    scatter.plot(zones.hs_buoy, zones.hs, ".", color=BLUE, alpha=0.6, label="This model")
    scatter.axline((0, 0), slope=1, color="0.3", linewidth=0.8)
    scatter.set(xlabel="Buoy Hs (m)", ylabel="Radar Hs per zone (m)", xlim=(0, top), ylim=(0, top))
    scatter.set_aspect("equal")
    scatter.legend(frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=DPI)


def _date_axis(axes: Axes) -> None:
    dates = AutoDateLocator()
    axes.xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates))
    axes.set_xlabel("Time (UTC)")


def draw_sea_state(recordings: pd.DataFrame, spectrum: WaveSpectrum, hs: float, path: Path) -> None:
    """The predictions' other columns over time, beside one sea's directional spectrum."""
    figure = Figure(figsize=(12, 8), layout="constrained")
    halves = figure.add_gridspec(1, 2, width_ratios=[1.9, 1])
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    panels = left.subplots(len(SEA_STATE_PANELS), sharex=True)
    for axes, (label, columns) in zip(panels, SEA_STATE_PANELS.items(), strict=True):
        for column, (name, style, colour) in columns.items():
            axes.plot(recordings.time, recordings[column], style, color=colour, ms=4, label=name)
        axes.set_ylabel(label)
        if len(columns) > 1:
            axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    _date_axis(panels[-1])

    polar = right.add_subplot(projection="polar", theta_direction=-1, theta_offset=np.pi / 2)
    mesh = polar.pcolormesh(
        np.radians(DIRECTIONS_DEG), FREQUENCIES_HZ, spectrum.density(hs), cmap="Blues"
    )
    periods_s = [20, 10, 7, 5]
    polar.set_yticks([1 / period for period in periods_s], [f"{period} s" for period in periods_s])
    polar.set(ylim=(0, 0.22), title=f"The highest sea, {hs:.1f} m, by where it comes from")
    right.colorbar(mesh, label="m² per Hz and degree", location="bottom")
    figure.savefig(path, dpi=DPI)


def draw_points_on_shell(record: Record, spectrum: WaveSpectrum, path: Path) -> None:
    """Plot a zone's strongest points on its dispersion shell, as in the paper's Figure 1."""
    points, grid = record.points[:SHOWN_POINTS], record.grid
    depth_m = record.depth.best_m
    k, current = np.hypot(points[:, 0], points[:, 1]), record.current.velocity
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
    density = spectrum.shares.sum(axis=1) / FREQUENCIES_HZ
    line.plot(omegas, summed / summed.max(), ".-", color=BLUE, label="The points' power")
    line.plot(
        2 * np.pi * FREQUENCIES_HZ, density / density.max(), color="0.3", label="Wave spectrum"
    )
    line.set(xlabel="Frequency (rad/s)", ylabel="Share of the peak", xlim=(0.2, 1.8))
    line.legend(frameon=False)
    figure.savefig(path, dpi=DPI)


class Attention(NamedTuple):
    """A network's score of each point of a zone."""

    hs: float
    record: Record
    points: Array
    scores: Array


def draw_contributions(zones: Sequence[Attention], path: Path) -> None:
    """Plot each point's contribution score, as in the paper's Figure 4."""
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    panels = figure.subplots(1, len(zones), sharey=True, squeeze=False)[0]
    for axes, (hs, record, points, scores) in zip(panels, zones, strict=True):
        order, k = np.argsort(scores), np.hypot(points[:, 0], points[:, 1])
        grid, shift = record.grid, points[:, :2] @ record.current.velocity
        omega = np.abs(aliased(points[:, 2] - shift, grid))
        draw_shell(axes, grid, record.depth.best_m)
        dots = axes.scatter(k[order], omega[order], 14, scores[order], linewidths=0, zorder=3)
        axes.set(title=f"Hs {hs:.1f} m", ylabel="")
        figure.colorbar(dots, label="Contribution score", location="bottom", aspect=30)
    panels[0].set(ylabel="Frequency, less the current's shift (rad/s)")
    panels[-1].legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=DPI)
