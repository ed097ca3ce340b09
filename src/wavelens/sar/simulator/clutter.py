"""How strongly a background mimics a crest, which decides what can be seen on it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft

from wavelens.common.arrays import Floats
from wavelens.sar.simulator.canvas import Canvas, bell

FOLLOWED_PX = 12  # the eye averages along a crest over about this, plus two half-widths, each way


@dataclass(frozen=True)
class Clutter:
    canvas: Canvas
    variances: Floats  # of the background, at each frequency of the canvas

    @classmethod
    def of(cls, canvas: Canvas, background: Floats) -> Self:
        taper = np.hanning(canvas.size).astype(np.float32) ** 0.5
        tapered = (background - background.mean()) * taper[:, None] * taper
        return cls(canvas, 8 * np.abs(fft.rfft2(tapered, norm="forward")) ** 2)

    def at_a_glance(self, half_width: float) -> float:
        """The background's standard deviation in spots of this half-width."""
        return self._passed(_ridge(self.canvas.frequency(), half_width))

    def along(self, half_width: float, heading: float) -> float:
        """The background's standard deviation, averaged along a crest that travels to `heading`."""
        down, right = self.canvas.frequencies
        across = right * math.sin(heading) - down * math.cos(heading)
        along = right * math.cos(heading) + down * math.sin(heading)
        averaged = bell(math.pi * along * (FOLLOWED_PX + 2 * half_width))
        in_line = self._passed(_ridge(across, half_width) * averaged)
        return max(in_line, 0.2 * self.at_a_glance(half_width))  # a crest turns as it goes

    def _passed(self, response: Floats) -> float:
        return math.sqrt(float((self.variances * response**2).sum()))


def _ridge(frequency: Floats, half_width: float) -> Floats:
    """The response of a filter for ridges: a band's mean, less that of its surroundings."""
    return bell(2 * half_width * frequency) - bell(7.7 * half_width * frequency)
