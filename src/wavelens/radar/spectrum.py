"""The 3-D spectrum of a sequence, and its strongest points."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from wavelens.arrays import Array
from wavelens.radar.sequence import Grid

POINT_COLUMNS = ("kx", "ky", "omega", "power")
CLIP_TIMES_MEAN = 10
LOWEST_OMEGA_RAD_S = 0.018
EVEN_WITHIN_TURNS = 0.01


@dataclass(frozen=True)
class Spectrum:
    """Positive frequencies below Nyquist. Wavenumbers point the way the waves travel."""

    amplitude: Array  # (omega, ky, kx) float32, |FFT|
    omega: Array
    ky: Array
    kx: Array
    samples: int

    def power(self, amplitude: Array) -> Array:
        """|FFT|^2 / (nx ny nt)^2: a wave of amplitude a has a^2 / 4."""
        power: Array = np.square(amplitude / np.float32(self.samples))
        return power

    def split(self, omega: float) -> tuple["Spectrum", "Spectrum"]:
        """The frequencies up to `omega`, and those above."""
        cut = np.searchsorted(self.omega, omega, side="right")
        slow, fast = (
            Spectrum(self.amplitude[band], self.omega[band], self.ky, self.kx, self.samples)
            for band in (slice(cut), slice(cut, None))
        )
        return slow, fast

    def strongest(self, count: int) -> Array:
        """(count, 4) float32 rows of kx, ky, omega and power, strongest first."""
        flat = self.amplitude.ravel()
        # The count-th highest of the wavenumbers' peaks bounds the answer from below,
        # which leaves a few thousand bins to sort instead of half a million.
        peaks = self.amplitude.max(axis=0, initial=0).ravel()
        bound = np.partition(peaks, -count)[-count] if count <= len(peaks) else 0
        bins = np.flatnonzero(flat >= bound)
        bins = bins[np.argsort(-flat[bins])[:count]]
        omega, row, column = np.unravel_index(bins, self.amplitude.shape)
        columns = self.kx[column], self.ky[row], self.omega[omega], self.power(flat[bins])
        return np.stack(columns, axis=1, dtype=np.float32)


def compute_spectrum(frames: Array, seconds: Array, grid: Grid) -> Spectrum:
    """The paper's transform: frames clipped at ten times their mean, no window."""
    omega, series = frequencies(grid), _clipped(frames.reshape(len(frames), -1))
    if is_even(seconds, grid):
        planes = scipy.fft.rfft(series, axis=0)[1 : len(omega) + 1]
    else:
        # Jittered or missing frames: sum at the true times. Such a basis is not blind to the
        # mean image until its own mean is taken out.
        basis = np.exp(-1j * np.outer(omega, seconds)).astype(np.complex64)
        basis -= basis.mean(axis=1, keepdims=True)
        planes = basis.real @ series + np.complex64(1j) * (basis.imag @ series)
    planes = scipy.fft.fft2(planes.reshape(-1, grid.ny, grid.nx), overwrite_x=True)
    spectrum = Spectrum(np.abs(planes), omega, *wavenumbers(grid), frames.size)
    return spectrum.split(LOWEST_OMEGA_RAD_S)[1]


def is_even(seconds: Array, grid: Grid) -> bool:
    lateness = seconds / grid.rotation_time_s - np.arange(len(seconds))
    return len(seconds) == grid.frames and bool(np.abs(lateness).max() < EVEN_WITHIN_TURNS)


def frequencies(grid: Grid) -> Array:
    return np.arange(1, (grid.frames + 1) // 2) * grid.omega_bin


def wavenumbers(grid: Grid) -> tuple[Array, Array]:
    """ky and kx. cos(k . x - omega t) shows at (-k, +omega), hence the signs."""
    ky = -2 * np.pi * scipy.fft.fftfreq(grid.ny, grid.dy_m) + 0.0
    kx = -2 * np.pi * scipy.fft.fftfreq(grid.nx, grid.dx_m) + 0.0
    return ky, kx


def _clipped(series: Array) -> Array:
    values = series.astype(np.float32)
    ceiling = values @ np.full(values.shape[1], CLIP_TIMES_MEAN / values.shape[1], np.float32)
    # Signed data, such as decibels or anomalies, has no mean to measure a ceiling by.
    if (series.max(axis=1) > ceiling).any() and series.min() >= 0:
        np.minimum(values, ceiling[:, None], out=values)
    return values
