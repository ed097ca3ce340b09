"""The sea that waves are seen against, and the radar's speckle."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from wavelens.common.arrays import Floats
from wavelens.sar.simulator.canvas import DB_PER_NEPER, Canvas, Shares
from wavelens.sar.simulator.clutter import Clutter
from wavelens.sar.simulator.look_alikes import MARKS, low_wind
from wavelens.sar.simulator.textures import TEXTURES


@dataclass(frozen=True)
class Sea:
    texture_db: Floats  # everywhere: gusts, streaks, cells and swell
    calm_db: Floats
    marks_db: Floats  # here and there: slicks, fronts, ships
    speckle: Floats  # a factor on the power

    @classmethod
    def draw(cls, canvas: Canvas, busyness: float = 1) -> Self:
        """Draw a random sea. `busyness` multiplies the chance of each mark."""

        def some_of(shares: Shares, factor: float) -> Floats:
            chosen = [draw for draw, share in shares.items() if canvas.chance(factor * share)]
            return sum((draw(canvas) for draw in chosen), canvas.zeros())

        steadiness = canvas.uniform(0.15, 0.5) if canvas.chance(0.4) else 1
        wind_db = steadiness * canvas.uniform(0.1, 1.4) * canvas.fractal(600, 2.6)
        gusts = canvas.fractal(canvas.log_uniform(30, 250), canvas.uniform(0.9, 1.8))
        texture_db = steadiness * canvas.log_uniform(0.1, 0.9) * gusts + some_of(TEXTURES, 1)
        calm_db = low_wind(canvas) if canvas.chance(0.22 * busyness) else canvas.zeros()
        marks_db = 0.08 * calm_db * gusts + some_of(MARKS, busyness)
        speckle = _speckle(canvas, canvas.log_uniform(2.5, 400))
        return cls(wind_db + texture_db, calm_db, marks_db, speckle)

    def clutter(self, canvas: Canvas) -> Clutter:
        speckle_db = DB_PER_NEPER * np.log(np.maximum(self.speckle, 0.05))
        # The eye steps over a slick or a ship, so these count for less than they are.
        marks_db = 0.7 * np.tanh(self.marks_db) + 0.15 * self.calm_db
        return Clutter.of(canvas, self.texture_db + speckle_db + marks_db)


def _speckle(canvas: Canvas, looks: float) -> Floats:
    """Gamma-distributed, and correlated where the pixels are finer than the resolution."""
    blur = np.full(2, canvas.uniform(0.4, 1.1) if canvas.chance(0.5) else 0.0)
    if canvas.chance(0.3):  # the waves' motion smears the picture along the track
        blur[canvas.count(0, 1)] += canvas.uniform(0.3, 1)
    if canvas.chance(0.08):  # a speckle filter, or a picture that was enlarged
        blur += canvas.uniform(0.5, 2)
    looks = max(looks / max(1, 8 * float(blur.prod())), 1)
    speckle = canvas.rng.standard_gamma(looks, (canvas.size,) * 2, np.float32) / looks
    if canvas.chance(0.1):  # breaking waves
        speckle += canvas.uniform(0.3, 2) * (canvas.rng.random(speckle.shape) < 0.01)
    blurred: Floats = ndimage.gaussian_filter(speckle, blur)
    return blurred
