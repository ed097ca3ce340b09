"""One simulated scene: the sea, what lies on it, and the radar's and the archive's own marks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from wavelens.arrays import Array, Flags, Floats
from wavelens.sar.simulator import look_alikes
from wavelens.sar.simulator.canvas import Canvas, bell
from wavelens.sar.simulator.solitons import Packet, draw_packet, render_packet

DB_PER_NEPER = 10 / math.log(10)


@dataclass(frozen=True)
class Sea:
    """The backscatter (dB) that waves are seen against."""

    texture_db: Floats  # everywhere: gusts, streaks, cells and swell
    calm_db: Floats
    marks_db: Floats  # here and there: slicks, fronts, ships
    speckle: Floats  # a factor on the power

    @classmethod
    def draw(cls, canvas: Canvas, busyness: float = 1) -> Self:
        def some_of(shares: look_alikes.Shares) -> Floats:
            chosen = [draw for draw, share in shares.items() if canvas.chance(busyness * share)]
            return sum((draw(canvas) for draw in chosen), canvas.zeros())

        wind_db = canvas.uniform(0.2, 1.6) * canvas.fractal(600, 2.6)
        gusts = canvas.fractal(canvas.log_uniform(30, 250), canvas.uniform(0.9, 1.8))
        texture_db = canvas.log_uniform(0.12, 0.9) * gusts + some_of(look_alikes.TEXTURES)
        calm_db = look_alikes.low_wind(canvas) if canvas.chance(0.3) else canvas.zeros()
        marks_db = 0.08 * calm_db * gusts + some_of(look_alikes.MARKS)
        return cls(
            wind_db + texture_db, calm_db, marks_db, _speckle(canvas, canvas.log_uniform(4, 400))
        )

    def clutter_db(self, half_width: float) -> float:
        """The standard deviation of the texture and speckle in features of this half-width."""
        sea_db = self.texture_db + DB_PER_NEPER * self.speckle
        fine, coarse = (ndimage.uniform_filter(sea_db, round(n * half_width)) for n in (1.5, 6))
        return float(np.std(fine - coarse))


def simulate_scene(canvas: Canvas, packet_count: int) -> tuple[Array, Flags]:
    """A random scene as an archive might hold it, and its wave mask."""
    sea = Sea.draw(canvas, busyness=1 if packet_count else 1.4)
    packets = [draw_packet(canvas, sea.clutter_db) for _ in range(packet_count)]
    power, mask = observe(canvas, sea, packets)
    outside = np.zeros_like(mask)
    if canvas.chance(0.2):  # the swath's edge, toward which the noise rises
        beyond = canvas.axes(canvas.swath_angle(), 0.4)[0] - canvas.uniform(0.2, 0.4) * canvas.size
        power *= 1 + canvas.uniform(-0.3, 1.2) * bell(beyond / canvas.log_uniform(4, 25))
        outside = beyond > 0
    pixels = _stretch(canvas, power) if canvas.chance(0.65) else _counts(power)
    return pixels * ~outside, mask & ~outside


def observe(canvas: Canvas, sea: Sea, packets: Sequence[Packet]) -> tuple[Floats, Flags]:
    """Backscattered power, near 1 for the open sea, and the wave mask."""
    sea_db = sea.texture_db + sea.calm_db + sea.marks_db
    mask = np.zeros(sea_db.shape, bool)
    for packet in packets:
        change_db, label = render_packet(canvas, packet)
        sea_db += change_db * (1 - sea.calm_db / 12)  # light winds modulate more
        mask |= label
    if canvas.chance(0.15 if packets else 0.35):
        share = canvas.uniform(0.03, 0.25 if packets else 0.8)
        land = canvas.patches(500, share, 0.02, 2.3)
        sea_db += land * (look_alikes.terrain(canvas) - sea_db)
        mask &= land < 0.5

    incidence_db = canvas.uniform(0, 6) * canvas.axes(canvas.angle())[0] / canvas.size
    noise_floor = canvas.log_uniform(0.005, 0.1)
    power = np.exp((sea_db + incidence_db) / DB_PER_NEPER) + noise_floor
    return power * sea.speckle, mask


def _speckle(canvas: Canvas, looks: float) -> Floats:
    """Gamma-distributed, and correlated where the pixels are finer than the resolution."""
    blur = canvas.uniform(0.4, 1.1) if canvas.chance(0.5) else 0.0
    looks = max(looks / max(1, 8 * blur**2), 1)
    speckle = canvas.rng.standard_gamma(looks, (canvas.size,) * 2, np.float32) / looks
    blurred: Floats = ndimage.gaussian_filter(speckle, blur)
    return blurred


def _counts(power: Floats) -> NDArray[np.uint16]:
    """Amplitude in digital numbers, as in a Level-1 product."""
    counts: NDArray[np.uint16] = np.clip(np.rint(150 * np.sqrt(power)), 1, 65535).astype(np.uint16)
    return counts


def _stretch(canvas: Canvas, power: Floats) -> NDArray[np.uint8]:
    """A picture of power, amplitude or decibels, clipped at either end."""
    exponent = (1, 0.5, 0.5, 0)[canvas.count(0, 3)]
    values = power**exponent if exponent else np.log(power)
    clipped = canvas.log_uniform(1e-4, 0.04), 1 - canvas.log_uniform(1e-4, 0.06)
    low, high = np.quantile(values[::2, ::2], clipped)
    if exponent and canvas.chance(0.35):
        low = 0
    grey: Floats = 255 * (values - low) / (high - low)
    return np.clip(np.rint(grey), 0, 255).astype(np.uint8)
