"""What patterns the whole sea. Each gives a change in backscatter (dB), and no label."""

import numpy as np

from wavelens.common.arrays import Floats
from wavelens.sar.simulator.canvas import Canvas, Shares

SHORTEST_WAVE_PX = 2.1


def swell(canvas: Canvas) -> Floats:
    """Long-crested and in groups. It is often stronger than any internal wave."""
    wavelength = canvas.log_uniform(150, 520) / canvas.pixel_size_m
    if canvas.chance(0.06):  # a picture whose pixels are finer than was said
        wavelength *= canvas.uniform(1.5, 3)
    waves = _wave_train(canvas, wavelength, canvas.log_uniform(0.1, 0.4))
    if canvas.chance(0.3):  # refraction
        waves = _bent(canvas, waves, canvas.uniform(1, 10))
    groups = np.exp(canvas.uniform(0, 0.35) * canvas.fractal(200, 2.5))
    change_db: Floats = canvas.log_uniform(0.12, 1.5) * waves * groups
    return change_db


def wind_sea(canvas: Canvas) -> Floats:
    wavelength = canvas.log_uniform(90, 260) / canvas.pixel_size_m
    return canvas.log_uniform(0.15, 1.2) * _wave_train(canvas, wavelength, canvas.uniform(0.2, 0.6))


def wind_streaks(canvas: Canvas) -> Floats:
    scale, slope = canvas.log_uniform(8, 70), canvas.uniform(1.5, 2.6)
    streaks = canvas.fractal(scale, slope, canvas.uniform(2, 8), canvas.angle())
    if canvas.chance(0.3):  # rolls of one size
        rolls = canvas.log_uniform(700, 3000) / canvas.pixel_size_m
        streaks = 0.7 * streaks + 0.7 * canvas.banded(rolls, 0.6, canvas.uniform(1.5, 3))
    if canvas.chance(0.3):  # a squall's outflow, which fans out and comes in patches
        streaks = _bent(
            canvas, streaks - canvas.uniform(0, 0.25) * streaks**2, canvas.uniform(5, 25)
        )
        streaks *= 0.3 + 1.2 * canvas.patches(200, canvas.uniform(0.2, 0.6), 0.6)
    return canvas.log_uniform(0.12, 0.8) * streaks


def convection(canvas: Canvas) -> Floats:
    """The mottle of an unstable atmosphere: blobs, a net of ridges, or cells with a gust front."""
    scale, slope = canvas.log_uniform(15, 110), canvas.uniform(2.6, 3.4)
    cells = canvas.fractal(scale, slope, canvas.uniform(1, 2.5), canvas.angle())
    kinds = cells, 1 - 1.5 * np.abs(cells), canvas.slope(np.abs(cells), canvas.angle())
    mottle: Floats = kinds[canvas.count(0, 2)]
    return canvas.log_uniform(0.2, 1.2) * mottle


def atmospheric_waves(canvas: Canvas) -> Floats:
    """Even, sinusoidal and faint, with no leading crest."""
    waves = canvas.banded(canvas.log_uniform(14, 110), 0.3)
    return canvas.uniform(0.15, 0.5) * waves * canvas.patches(500, 0.5, 0.6)


def _bent(canvas: Canvas, pattern: Floats, by_px: float) -> Floats:
    bends = np.array([canvas.fractal(600, 4), canvas.fractal(600, 4)])
    return canvas.warp(pattern, canvas.places() + by_px * bends)


def _wave_train(canvas: Canvas, wavelength: float, spread: float) -> Floats:
    wavelength = max(wavelength, SHORTEST_WAVE_PX * canvas.uniform(1, 1.5))
    waves = canvas.banded(wavelength, spread, canvas.log_uniform(0.5, 2))
    # The water's motion shifts its echo along the track, which bunches it into bright lines.
    bunched: Floats = waves + canvas.uniform(-0.1, 0.2) * (waves**2 - 1)
    return bunched


TEXTURES: Shares = {
    swell: 0.5,
    wind_sea: 0.25,
    wind_streaks: 0.4,
    convection: 0.25,
    atmospheric_waves: 0.09,
}
