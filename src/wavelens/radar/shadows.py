"""How the images depart from a linear picture of the waves. That departure holds their height.

The strongest bins on the dispersion shell are inverted to a clean wave signal. Steeper waves cast
longer shadows, which show as a kink in brightness against that signal, as a lopsided phase, and
as noise that is calmer on the dark side. All of it is measured free of the grey scale.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from scipy.special import eval_legendre

from wavelens.common.arrays import Array
from wavelens.radar.grey_scale import Equalised
from wavelens.radar.sequence import Grid

MOST_SAMPLES = 2**18
FEWEST_FRAMES = 8
SCALES_CELLS = (1, 2, 4)
DARK_SCORE = -1.0
RIDGE = 1e-3
TINY = 1e-12

# Samples are binned by the wave signal, by the same a quarter wavelength on, and by range.
BINS = 16, 10, 4
# The degrees, in those three, of each product of Legendre polynomials that is fitted.
DEGREES = [
    *((wave, 0, 0) for wave in range(6)),
    *((wave, 1, 0) for wave in range(4)),
    *((wave, 2, 0) for wave in range(3)),
    *((wave, 3, 0) for wave in range(2)),
    *((wave, 0, 1) for wave in range(3)),
    (0, 1, 1),
]
_CENTRES = np.meshgrid(*((np.arange(n) + 0.5) / n * 2 - 1 for n in BINS), indexing="ij")
_TERMS = np.column_stack(
    [np.prod(list(map(eval_legendre, degrees, _CENTRES)), axis=0).ravel() for degrees in DEGREES]
)


@dataclass(frozen=True)
class Shadows:
    """A response is a property of each sample, such as its brightness or its noise."""

    responses: Array  # (response, term) of their polynomials in the wave signal and the range
    moments: Array  # (scale, moment) of the images and of their slopes along and across the look
    overall: Array  # of the mean image, the wave signal's envelope, and the noise
    floor_share: float
    ceiling_share: float


@dataclass(frozen=True)
class WaveModes:
    """Bins of the images' spectrum that hold waves."""

    bins: Array  # (3, mode) indices of omega, ky and kx
    points: Array  # (mode, 4)
    values: Array  # (mode,) complex


@dataclass(frozen=True)
class Regression:
    """Fits polynomials in the wave signal. Samples are binned first, which makes that quick."""

    bins: Array  # of each sample; the last bin holds those that do not count
    terms: Array  # (bin, term)

    @cached_property
    def _solver(self) -> Array:
        counts = self._sums(None)
        gram = self.terms.T * counts @ self.terms
        ridge = (RIDGE * counts.sum() + 1) * np.eye(len(gram))
        return np.linalg.solve(gram + ridge, self.terms.T)

    def coefficients(self, response: Array) -> Array:
        coefficients: Array = self._solver @ self._sums(response.ravel())
        return coefficients

    def fit(self, response: Array) -> tuple[Array, Array]:
        """The coefficients, and what they leave, standardised."""
        coefficients = self.coefficients(response)
        by_bin = np.append(self.terms @ coefficients, 0).astype(np.float32)
        return coefficients, _standardised(response - by_bin.take(self.bins))

    def _sums(self, weights: Array | None) -> Array:
        return np.bincount(self.bins.ravel(), weights, len(self.terms) + 1)[:-1]


def measure_shadows(images: Equalised, modes: WaveModes, seconds: Array, grid: Grid) -> Shadows:
    """Describe how brightness, noise and slopes vary with the phase of the waves.

    Args:
        images: The sequence, equalised.
        modes: The bins of its spectrum that hold waves.
        seconds: Each frame's time since the first.
        grid: The sequence's sampling.

    Returns:
        Statistics without units, which the networks read the waves' steepness from.
    """
    count = min(max(MOST_SAMPLES // (grid.ny * grid.nx), FEWEST_FRAMES), len(seconds))
    chosen = np.linspace(0, len(seconds) - 1, count).round().astype(int)
    mean_image, frames = images.scores.mean(axis=0), images.scores[chosen]
    places = grid.places().astype(np.complex64)
    ranges, look = _standardised(np.abs(places)), np.sign(places + TINY)
    changes = frames - mean_image
    scores = _standardised(changes)
    counted = np.pad(images.live[1:-1, 1:-1], 1)  # the border has no slopes

    signal = _wave_signal(modes, seconds[chosen], grid)
    regression = _regression(signal, ranges, counted)
    brightness, noise = regression.fit(scores)
    slopes, noise_power = _derivatives(scores, look), noise * noise
    dark = frames < DARK_SCORE
    others = dark, noise_power, noise_power * noise, *map(np.abs, slopes)
    envelope = np.square(signal.real) + np.square(signal.imag)
    overall = [
        mean_image.std(),
        _mean_product(mean_image, ranges),
        changes.std(),
        _mean_product(envelope, envelope),
        _mean_product(envelope.mean(axis=0), ranges),
        _mean_product(noise_power, noise_power),
    ]
    return Shadows(
        np.array([brightness, *map(regression.coefficients, others)], np.float32),
        _moments(scores, slopes, look),
        np.array(overall, np.float32),
        images.floor_share,
        images.ceiling_share,
    )


def _mean_product(first: Array, second: Array) -> float:
    return float(np.vdot(first, second).real) / first.size


def _standardised(values: Array) -> Array:
    """Of zero mean and unit power."""
    centred: Array = values - values.mean()
    centred *= np.float32((_mean_product(centred, centred) + TINY) ** -0.5)
    return centred


def _wave_signal(modes: WaveModes, seconds: Array, grid: Grid) -> Array:
    """(time, y, x) complex: the waves alone, and their Hilbert transform along the look."""
    kx, ky, omega, _ = modes.points.T
    # A real wave is a mode and its conjugate. Keep the one whose phase grows with range.
    side = np.where(kx * np.sin(grid.look_rad) + ky * np.cos(grid.look_rad) < 0, 1, -1)
    values = np.where(side > 0, modes.values, modes.values.conj())
    cells = side * modes.bins[1] % grid.ny * grid.nx + side * modes.bins[2] % grid.nx
    frequencies, plane = np.unique(side * omega, return_inverse=True)
    occupied, column = np.unique(cells, return_inverse=True)

    by_frequency = np.zeros((len(frequencies), len(occupied)), np.complex64)
    by_frequency[plane, column] = values / (np.abs(values).max(initial=0) + TINY)
    spectra = np.zeros((len(seconds), grid.ny * grid.nx), np.complex64)
    phases = np.exp(1j * np.outer(seconds, frequencies)).astype(np.complex64)
    spectra[:, occupied] = phases @ by_frequency
    planes = spectra.reshape(-1, grid.ny, grid.nx)
    return _standardised(scipy.fft.ifft2(planes, norm="forward", overwrite_x=True))


def _regression(signal: Array, ranges: Array, counted: Array) -> Regression:
    def bin_of(values: Array, count: int) -> Array:
        # A logistic curve, which leaves the bins about equally full.
        falling = np.exp(np.float32(-2.4) * values.clip(min=-30))
        bins: Array = (np.float32(count - 2e-3) / (1 + falling)).astype(np.int16)
        return bins

    wave, turned, far = map(bin_of, (signal.real, signal.imag, ranges / 2), BINS)
    bins = (wave * BINS[1] + turned) * BINS[2] + far
    bins[:, ~counted] = len(_TERMS)
    return Regression(bins.astype(np.intp), _TERMS)


def _derivatives(images: Array, look: Array) -> tuple[Array, Array, Array]:
    """The slopes along and across the look, and the curvature. Their borders are zero."""
    north, east, curvature = np.zeros((3, *images.shape), np.float32)
    np.subtract(images[:, 2:], images[:, :-2], out=north[:, 1:-1])
    np.subtract(images[..., 2:], images[..., :-2], out=east[..., 1:-1])
    neighbours = images[:, 2:, 1:-1] + images[:, :-2, 1:-1]
    neighbours += images[:, 1:-1, 2:] + images[:, 1:-1, :-2]
    curvature[:, 1:-1, 1:-1] = neighbours / 4 - images[:, 1:-1, 1:-1]
    cosine, sine = np.array([look.real, look.imag])
    return north * cosine + east * sine, east * cosine - north * sine, curvature


def _moments(images: Array, slopes: tuple[Array, ...], look: Array) -> Array:
    """Shadows are dark patches, and speckle dark dots. Averaging over cells tells them apart."""
    rows = []
    for cells in SCALES_CELLS:
        if cells > 1:
            images, look = halved(images) / 4, look[:-1:2, :-1:2]
            slopes = _derivatives(images, look)
        rows.append([*_shape(images), *_shape(slopes[0]), *_shape(slopes[1])[::2]])
    return np.array(rows, np.float32)


def _shape(values: Array) -> tuple[float, float, float]:
    """The log variance, skewness and log kurtosis of values with a mean of zero."""
    squares, variance = values * values, _mean_product(values, values) + TINY
    skewness = _mean_product(squares, values) / variance**1.5
    kurtosis = _mean_product(squares, squares) / variance**2
    return np.log(variance), skewness, np.log(kurtosis + TINY)


def halved(images: Array) -> Array:
    """Sums of two by two cells."""
    rows = images[:, :-1:2] + images[:, 1::2]
    sums: Array = rows[:, :, :-1:2] + rows[:, :, 1::2]
    return sums
