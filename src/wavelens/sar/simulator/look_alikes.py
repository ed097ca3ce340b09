"""What else marks the sea. Each function returns a change in backscatter (dB), and no label."""

from collections.abc import Callable

import numpy as np

from wavelens.arrays import Floats
from wavelens.sar.simulator.canvas import Canvas, bell, step


def low_wind(canvas: Canvas) -> Floats:
    scale, edge = canvas.log_uniform(150, 600), canvas.log_uniform(0.05, 0.7)
    calm = canvas.patches(scale, canvas.uniform(0.05, 0.4), edge, canvas.uniform(2, 3))
    return -canvas.uniform(3, 13) * calm


def oil_spills(canvas: Canvas) -> Floats:
    """Dark trails and blots with sharp edges. The sea left between them is a bright line."""
    oil, rough = canvas.zeros(), canvas.fractal(40, 1.8)
    for _ in range(canvas.count(1, 3)):
        across, along = canvas.axes(canvas.angle())
        scale, width = canvas.log_uniform(20, 250), canvas.log_uniform(0.8, 14)
        across += canvas.uniform(0, 0.2) * scale * canvas.meander(along, scale)
        taper = 1 - (along / canvas.log_uniform(25, 400)) ** 2
        outline = width * taper * np.exp(0.4 * canvas.meander(along, 40))
        outline += canvas.uniform(0, 0.5) * width * rough
        oil = np.maximum(oil, step((outline - np.abs(across)) / canvas.uniform(0.5, 1.5)))
    if canvas.chance(0.5):
        streaks = canvas.fractal(
            canvas.log_uniform(30, 150), 2.4, canvas.uniform(1, 5), canvas.angle()
        )
        spill = canvas.patches(300, canvas.uniform(0.05, 0.3), 0.3)
        oil = np.maximum(oil, step(8 * (streaks + 5 * spill - 4.3)))
    return -canvas.uniform(2, 11) * oil


def natural_slicks(canvas: Canvas) -> Floats:
    """Dark filaments wound along the streamlines of eddies."""
    stream = canvas.fractal(canvas.log_uniform(200, 600), 3.4, canvas.uniform(1, 3), canvas.angle())
    filaments = step(3 * (canvas.meander(stream * canvas.uniform(25, 90), 8) - 1))
    broken = step(2 * canvas.fractal(canvas.log_uniform(30, 120), 2.2))
    return -canvas.uniform(1.5, 7) * filaments * broken * canvas.patches(400, 0.5, 0.4)


def front(canvas: Canvas) -> Floats:
    """A ragged step between two water masses or winds, at times with a line along it."""
    across, along = canvas.axes(canvas.angle())
    across += canvas.uniform(8, 35) * canvas.fractal(300, canvas.uniform(2.1, 2.8))
    jump_db, width = canvas.uniform(1, 4), canvas.log_uniform(1, 10)
    line = canvas.uniform(-0.5, 0.5) * bell(across / width)
    return jump_db * (step(across / width) - 0.5 + line) * bell(along / canvas.uniform(200, 900))


def rain_cells(canvas: Canvas) -> Floats:
    """Downdraughts: a dark core, in a gust front that is bright on its downwind side."""
    change_db, rough, wind = canvas.zeros(), canvas.fractal(50, 1.9), canvas.angle()
    for _ in range(canvas.count(1, 3)):
        ahead, aside = canvas.axes(wind)
        radius = canvas.log_uniform(10, 80)
        distance = np.sqrt(ahead**2 + aside**2) / radius + 0.1 * rough
        gust = step((1 - distance) * canvas.uniform(4, 20)) * distance * (0.4 + ahead / radius)
        change_db += canvas.uniform(1, 4) * (gust + bell(2 * distance) * (0.7 * rough - 1))
    return change_db


def wind_streaks(canvas: Canvas) -> Floats:
    streaks = canvas.fractal(
        canvas.log_uniform(12, 70), 2.2, canvas.uniform(2.5, 8), canvas.angle()
    )
    return canvas.log_uniform(0.15, 0.7) * streaks


def convection(canvas: Canvas) -> Floats:
    """The mottle of an unstable atmosphere: blobs, or a net of short bright ridges."""
    cells = canvas.fractal(canvas.log_uniform(15, 90), 3, canvas.uniform(1, 2), canvas.angle())
    mottle = cells if canvas.chance(0.5) else 1 - 1.5 * np.abs(cells)
    return canvas.log_uniform(0.2, 1) * mottle


def atmospheric_waves(canvas: Canvas) -> Floats:
    """Even, sinusoidal and faint, with no leading crest."""
    waves = canvas.banded(canvas.log_uniform(14, 110), 0.25)
    return canvas.uniform(0.15, 0.5) * waves * canvas.patches(500, 0.5, 0.6)


def swell(canvas: Canvas) -> Floats:
    return canvas.log_uniform(0.15, 1) * canvas.banded(canvas.log_uniform(2.5, 8), 0.25)


def ships(canvas: Canvas) -> Floats:
    """Bright points, some with a straight dark wake between bright arms."""
    change_db = 20 * canvas.scatter(canvas.count(1, 25), canvas.uniform(0.6, 2))
    for _ in range(canvas.count(0, 2)):
        astern, aside = canvas.axes(canvas.angle())
        width = canvas.uniform(0.9, 2.5)
        wake = -canvas.uniform(0, 3) * bell(aside / (1.5 * width))
        for side in (-1, 1):
            arm = aside - side * astern * canvas.uniform(0.05, 0.35)
            wake += canvas.uniform(-0.5, 2.5) * bell(arm / width)
        change_db += wake * (astern > 0) * bell(astern / canvas.uniform(30, 160))
        change_db += 14 * bell(astern / (2 * width)) * bell(aside / width)
    return change_db


def subswaths(canvas: Canvas) -> Floats:
    """Straight seams with the noise floor rising toward them, and scalloping between bursts."""
    across, along = canvas.axes(canvas.swath_angle())
    period = canvas.log_uniform(80, 500)
    swath = np.floor(across / period)
    within = across / period - swath
    rise = canvas.uniform(0, 3) * within ** canvas.uniform(2, 10)
    rise += canvas.uniform(0, 2) * (1 - within) ** canvas.uniform(2, 10)
    rise += canvas.uniform(-0.5, 1.5) * bell((within - canvas.uniform(0.2, 0.8)) / 0.12)
    seam = np.minimum(within, 1 - within) * period / canvas.log_uniform(1.5, 8)
    rise += canvas.uniform(-0.5, 1.5) * bell(seam)
    scallops = canvas.uniform(0, 0.25) * np.sin(along / canvas.log_uniform(1.5, 30) + 2 * swath)
    change_db: Floats = rise + scallops + canvas.uniform(0, 1) * np.sin(2.4 * swath)
    return change_db


def terrain(canvas: Canvas) -> Floats:
    """The backscatter of land and ice: rough, with ridges, valleys, rivers and bright patches."""
    relief = canvas.fractal(
        canvas.log_uniform(30, 200), 2.2, canvas.uniform(1, 2.5), canvas.angle()
    )
    ridges = canvas.uniform(-4, 7) * bell(relief / canvas.uniform(0.1, 0.5))
    grain = canvas.uniform(0.3, 2.5) * canvas.fractal(100, canvas.uniform(0.8, 1.6))
    towns = canvas.uniform(-6, 10) * canvas.patches(150, 0.12, 0.08, 2.2)
    change_db: Floats = (
        canvas.uniform(-1, 8) + ridges * canvas.patches(200, 0.5, 0.5) + grain + towns
    )
    return change_db


Shares = dict[Callable[[Canvas], Floats], float]  # of the scenes that show each look-alike

TEXTURES: Shares = {wind_streaks: 0.3, convection: 0.25, atmospheric_waves: 0.12, swell: 0.2}
MARKS: Shares = {
    oil_spills: 0.4,
    natural_slicks: 0.22,
    front: 0.22,
    rain_cells: 0.15,
    ships: 0.35,
    subswaths: 0.22,
}
