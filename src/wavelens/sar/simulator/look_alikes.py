"""What marks the sea here and there. Each gives a change in backscatter (dB), and no label."""

import math

import numpy as np

from wavelens.common.arrays import Floats
from wavelens.sar.simulator.canvas import DB_PER_NEPER, Canvas, Shares, bell, step


def low_wind(canvas: Canvas) -> Floats:
    scale, edge = canvas.log_uniform(150, 600), canvas.log_uniform(0.05, 0.7)
    calm = canvas.patches(scale, canvas.uniform(0.05, 0.4), edge, canvas.uniform(2, 3))
    if canvas.chance(0.3):  # only gusts ruffle the water, and they come in streaks
        slope, stretch = canvas.uniform(1.5, 2.6), canvas.uniform(1, 5)
        gusts = canvas.fractal(canvas.log_uniform(12, 120), slope, stretch, canvas.angle())
        lull = canvas.uniform(-1.5, 1.5) + canvas.uniform(0, 1.5) * canvas.fractal(400, 3)
        calm = step((lull - gusts) / canvas.log_uniform(0.2, 1.2))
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


def eddies(canvas: Canvas) -> Floats:
    """Films of plankton, drawn out into threads and wound into spirals."""
    y, x = canvas.places()
    for _ in range(canvas.count(1, 6)):
        row, column = canvas.rng.uniform(0, canvas.size, 2).tolist()
        y, x = y - row, x - column
        turn = canvas.uniform(-4, 4) * bell(np.hypot(y, x) / canvas.log_uniform(20, 160))
        sin, cos = np.sin(turn), np.cos(turn)
        y, x = row + y * cos + x * sin, column + x * cos - y * sin
    slope, stretch = canvas.uniform(2.2, 3.2), canvas.uniform(1.5, 8)
    film = canvas.fractal(canvas.log_uniform(25, 130), slope, stretch, canvas.angle())
    film = canvas.warp(film, np.array([y, x]))
    width = canvas.log_uniform(0.06, 0.35) * np.exp(0.5 * canvas.fractal(40, 1.8))
    broken = step(2 * canvas.fractal(canvas.log_uniform(20, 120), 1.8) + canvas.uniform(-1, 2))
    return -canvas.uniform(1.5, 9) * bell((film - canvas.uniform(0, 1)) / width) * broken


def convergence(canvas: Canvas) -> Floats:
    """Where currents meet: one thin, scalloped line of rough water, with slicks that it gathers."""
    across, along = canvas.axes(canvas.angle(), 0.25)
    scale = canvas.log_uniform(50, 200)
    across += canvas.sign() * 0.2 * scale * np.abs(canvas.meander(along, scale))
    across += canvas.uniform(0.5, 1.2) * canvas.meander(along, 9)
    across += canvas.uniform(2, 8) * canvas.fractal(200, 2.3)
    width = canvas.log_uniform(0.7, 2)
    line = bell(across / width) * np.exp(0.3 * canvas.meander(along, 10))
    shoulder = step(across / width) * bell(across / canvas.log_uniform(4, 200))
    slicks = step(3 * canvas.fractal(12, 1.8) - 2) * bell((across + 8) / 7)
    change_db: Floats = canvas.uniform(0.2, 0.5) * shoulder - canvas.uniform(0, 0.6) * slicks
    change_db += line * (1 if canvas.chance(0.8) else -1)
    return canvas.log_uniform(1, 6) * change_db


def rain_band(canvas: Canvas) -> Floats:
    """A broad, lumpy arc of gusts and splashes, with a shadow where rain damps the ripples."""
    across, along = canvas.axes(canvas.angle(), 0.25)
    width = canvas.log_uniform(6, 40)
    across += along**2 / canvas.log_uniform(200, 3000) + 0.4 * width * canvas.fractal(80, 2)
    lumps = np.exp(canvas.uniform(0.15, 0.5) * canvas.fractal(30, 1.8))
    band = bell(across / width) * lumps - canvas.uniform(0, 1.2) * bell(across / width - 1.6)
    change_db: Floats = canvas.uniform(1, 6) * band * bell(along / canvas.uniform(80, 400))
    return change_db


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


def sidelobes(canvas: Canvas) -> Floats:
    """Crosses of light along range and azimuth, from ships and platforms."""
    power, angle = canvas.zeros(), canvas.swath_angle()
    width, ripple = canvas.log_uniform(0.6, 4), canvas.uniform(0, 1)
    for _ in range(canvas.count(1, 4)):
        ahead, aside = canvas.axes(angle)
        for along, across in ((ahead, aside), (aside, ahead)):
            lobes = 1 + ripple * np.cos(along * (math.pi / 1.5 / width))
            fading = 1 + np.abs(along / canvas.log_uniform(2, 25)) ** canvas.uniform(1.2, 2)
            power += canvas.log_uniform(2, 60) * lobes / fading * bell(across / width)
    change_db: Floats = DB_PER_NEPER * np.log1p(power)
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


MARKS: Shares = {
    oil_spills: 0.25,
    natural_slicks: 0.12,
    eddies: 0.12,
    front: 0.15,
    convergence: 0.13,
    rain_cells: 0.1,
    rain_band: 0.06,
    ships: 0.2,
    sidelobes: 0.08,
    subswaths: 0.15,
}
