"""The backscatter (dB) of land and ice, against that of the sea."""

import numpy as np

from wavelens.common.arrays import Floats
from wavelens.sar.simulator.canvas import Canvas, bell


def terrain(canvas: Canvas) -> Floats:
    grain = canvas.uniform(0.3, 2) * canvas.fractal(100, canvas.uniform(0.6, 1.6))
    towns = canvas.uniform(-6, 10) * canvas.patches(150, 0.12, 0.08, 2.2)
    relief = _mountains(canvas) if canvas.chance(0.8) else _rivers_or_ridges(canvas)
    change_db: Floats = canvas.uniform(-1, 8) + grain + towns * canvas.chance(0.6)
    return change_db + relief * canvas.patches(200, canvas.uniform(0.4, 0.95), 0.5)


def _mountains(canvas: Canvas) -> Floats:
    """Slopes that face the radar are narrow and bright, and those behind them are dark."""
    scale, strike = canvas.log_uniform(18, 90), canvas.angle()
    folds = np.abs(
        canvas.fractal(scale, canvas.uniform(3.2, 4.5), canvas.log_uniform(1.2, 3.5), strike)
    )
    gullies = np.abs(canvas.fractal(scale / 3, 3))
    look = strike + np.pi / 2 + canvas.uniform(-1, 1)
    facing = canvas.slope(-folds - canvas.uniform(0.08, 0.3) * gullies, look)
    change_db: Floats = np.where(facing > 0, np.minimum(facing, 2.5) ** 2 * 0.7, facing)
    layover = canvas.uniform(0, 2) * bell(folds / canvas.uniform(0.1, 0.4))
    return canvas.uniform(1, 3.5) * (change_db + layover)


def _rivers_or_ridges(canvas: Canvas) -> Floats:
    scale = canvas.log_uniform(30, 200)
    relief = canvas.fractal(scale, 2.2, canvas.uniform(1, 2.5), canvas.angle())
    return canvas.uniform(-4, 7) * bell(relief / canvas.uniform(0.1, 0.5))
