"""Random fields and shapes on a scene's grid. Lengths are in pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from wavelens.common.arrays import Floats

PIXEL_SIZE_M = 75.0
DB_PER_NEPER = 10 / math.log(10)


@dataclass
class Canvas:
    """A square scene and its source of randomness."""

    size: int
    rng: np.random.Generator
    pixel_size_m: float = PIXEL_SIZE_M

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def uniform(self, low: float, high: float) -> float:
        return self.rng.uniform(low, high)

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def count(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def sign(self) -> int:
        return 1 if self.chance(0.5) else -1

    def angle(self) -> float:
        return self.uniform(0, 2 * math.pi)

    def swath_angle(self) -> float:
        """Square to the grid, unless the scene has been projected onto a map."""
        return self.count(0, 3) * math.pi / 2 if self.chance(0.7) else self.angle()

    def zeros(self) -> Floats:
        return np.zeros((self.size, self.size), np.float32)

    def axes(self, angle: float, inset: float = 0.1) -> tuple[Floats, Floats]:
        """Distances (ahead, to the side) from a random point; `angle` is clockwise from up."""
        steps = np.arange(self.size, dtype=np.float32)
        right = steps[None, :] - self.uniform(inset, 1 - inset) * self.size
        up = self.uniform(inset, 1 - inset) * self.size - steps[:, None]
        sin, cos = math.sin(angle), math.cos(angle)
        return right * sin + up * cos, right * cos - up * sin

    @cached_property
    def frequencies(self) -> tuple[Floats, Floats]:
        down, right = fft.fftfreq(self.size), fft.rfftfreq(self.size)
        return down[:, None].astype(np.float32), right[None, :].astype(np.float32)

    def frequency(self, stretch: float = 1, angle: float = 0, centre: float = 0) -> Floats:
        """Cycles per pixel away from `centre`, weighted to draw features out by `stretch`."""
        down, right = self.frequencies
        across = np.abs(right * math.cos(angle) + down * math.sin(angle)) - centre
        along = (down * math.cos(angle) - right * math.sin(angle)) * stretch
        distance: Floats = np.sqrt(across**2 + along**2)
        return distance

    def field(self, spectrum: Floats) -> Floats:
        """Gaussian noise with this amplitude spectrum, of mean 0 and variance 1."""
        noise = self.rng.random((*spectrum.shape, 2), np.float32) - 0.5
        field: Floats = fft.irfft2(noise.view(np.complex64)[..., 0] * spectrum, (self.size,) * 2)
        field -= field.mean()
        scaled: Floats = field / (field.std() + np.float32(1e-30))
        return scaled

    def fractal(self, scale: float, slope: float, stretch: float = 1, angle: float = 0) -> Floats:
        """Features up to `scale` across; the larger the slope, the smoother."""
        return self.field((1 + (scale * self.frequency(stretch, angle)) ** 2) ** (-slope / 2))

    def banded(self, wavelength: float, spread: float, stretch: float = 1) -> Floats:
        """A train of waves whose frequencies differ by the share `spread`."""
        offset = self.frequency(stretch, self.angle(), 1 / wavelength)
        return self.field(bell(offset / max(spread / wavelength, 1 / self.size)))

    def patches(self, scale: float, share: float, edge: float, slope: float = 3) -> Floats:
        """1 over about this share of the scene and 0 elsewhere; a larger `edge` is softer."""
        field = self.fractal(scale, slope)
        return step((field - float(np.quantile(field[::8, ::8], 1 - share))) / edge)

    def meander(self, position: Floats, scale: float) -> Floats:
        """A smooth random function of position, of variance 1, that turns within `scale`."""
        knots = np.linspace(-1.5 * self.size, 1.5 * self.size, 3 * self.size, dtype=np.float32)
        spectrum = bell(fft.rfftfreq(len(knots)) * scale * 2)
        curve = fft.irfft(fft.rfft(self.rng.standard_normal(len(knots))) * spectrum, len(knots))
        curve = (curve / curve.std()).astype(np.float32)
        index = np.clip(position - knots[0], 0, len(knots) - 2)
        whole = index.astype(np.intp)
        values: Floats = curve[whole] + np.diff(curve)[whole] * (index - np.floor(index))
        return values

    def places(self) -> Floats:
        """(2, size, size): each pixel's row and column."""
        return np.indices((self.size, self.size), np.float32)

    def warp(self, field: Floats, places: Floats) -> Floats:
        """The field as seen at these places. It repeats beyond its edges."""
        warped: Floats = ndimage.map_coordinates(field, places % (self.size - 1), order=1)
        return warped

    def slope(self, field: Floats, angle: float) -> Floats:
        """The rise of a field in one direction, scaled to a variance of 1."""
        down, right = np.gradient(field)
        rise = right * math.sin(angle) - down * math.cos(angle)
        return np.asarray(rise / np.float32(rise.std() + 1e-30))

    def scatter(self, count: int, radius: float) -> Floats:
        """Blurred points of height up to 1."""
        points = self.zeros()
        points[tuple(self.rng.integers(self.size, size=(2, count)))] = self.rng.random(count)
        blurred: Floats = ndimage.gaussian_filter(points, radius) * (2 * math.pi * radius**2)
        return blurred


Shares = dict[Callable[[Canvas], Floats], float]  # of the scenes that show each feature


def bell(x: Floats) -> Floats:
    # The cap keeps results clear of denormal numbers, which are slow.
    return np.exp(-np.minimum(x * x, 40))


def step(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(x)
