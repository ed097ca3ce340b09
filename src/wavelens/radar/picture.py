"""A picture of one recording, to check zones and data by eye."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wavelens.common.arrays import Array
from wavelens.common.files import replacing
from wavelens.radar.dispersion import aliased, intrinsic_frequency
from wavelens.radar.extraction import extract
from wavelens.radar.formats.source import Source, Station
from wavelens.radar.quality import judge
from wavelens.radar.reader import read_sequences
from wavelens.radar.record import Record
from wavelens.radar.sequence import Grid, ImageSequence
from wavelens.radar.settings import ExtractSettings

SHOWN_POINTS = 256
DEEP_M = 80


def draw(
    sources: Iterable[Source], station: Station, settings: ExtractSettings, path: Path
) -> None:
    """For each zone of the first recording, its middle frame above its strongest points."""
    depth_m = station.site.depth_m
    panels: list[tuple[ImageSequence, Array, Record]] = []
    for sequence in (each for source in sources for each in read_sequences(source, station)):
        if panels and sequence.start != panels[0][0].start:
            break
        frames = sequence.load()
        panels.append((sequence, frames[len(frames) // 2], extract(sequence, settings, depth_m)))

    figure = Figure(figsize=(5 * len(panels), 9), layout="constrained")
    columns = figure.subplots(2, len(panels), squeeze=False).T
    for (image, spectrum), (sequence, frame, record) in zip(columns, panels, strict=True):
        _draw_frame(image, sequence, frame)
        _draw_points(spectrum, record.points[:SHOWN_POINTS], sequence, record.depth.best_m)
        reason = judge(record).reason or "passes the quality checks"
        spectrum.set_title(textwrap.fill(reason, 60), fontsize="small")
    start = "Undated" if np.isnat(sequence.start) else f"{sequence.start} UTC"
    figure.suptitle(start + (" (simulated)" if sequence.simulated else ""))
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100)


def _draw_frame(axes: Axes, sequence: ImageSequence, frame: Array) -> None:
    seen = frame[np.isfinite(frame)]
    dark, bright = np.percentile(seen, [1, 99]) if seen.size else (0, 1)
    axes.pcolormesh(sequence.x, sequence.y, frame, cmap="gray", vmin=dark, vmax=bright)
    axes.set(title=f"Zone {sequence.zone}", xlabel="East (m)", ylabel="North (m)", aspect="equal")


def draw_shell(axes: Axes, grid: Grid, depth_m: float) -> None:
    """Frequency against wavenumber in still water, dashed where it is aliased."""
    k, nyquist = np.linspace(0, np.pi / grid.dx_m, 400), np.pi / grid.rotation_time_s
    for order, colour, name in (
        (
            1,
            "tab:orange",
            f"Waves in {depth_m:.3g} m" if depth_m < DEEP_M else "Waves in deep water",
        ),
        (2, "0.6", "Harmonic"),
    ):
        omega = order * intrinsic_frequency(k / order, depth_m)
        true, folded = omega <= nyquist, np.abs(aliased(omega, grid))
        axes.plot(k[true], omega[true], color=colour, label=name)
        axes.plot(k[~true], folded[~true], "--", color=colour, label=f"{name}, aliased")
    axes.set(xlabel="Wavenumber (rad/m)", ylabel="Frequency (rad/s)", ylim=(0, nyquist))


def _draw_points(axes: Axes, points: Array, sequence: ImageSequence, depth_m: float) -> None:
    draw_shell(axes, sequence.grid, depth_m)
    sizes = 2 + 60 * points[:, 3] / (points[:, 3].max(initial=0) or 1)
    wavenumbers = np.hypot(points[:, 0], points[:, 1])
    axes.scatter(
        wavenumbers, points[:, 2], sizes, alpha=0.5, linewidths=0, label="Strongest points"
    )
    axes.legend(loc="lower right")
