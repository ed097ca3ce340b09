"""The 3-D spectrum of a sequence, and its strongest points."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from wavelens.common.arrays import Array
from wavelens.radar.sequence import Grid

POINT_COLUMNS = ("kx", "ky", "omega", "power")
CLIP_TIMES_MEAN = 10
LOWEST_OMEGA_RAD_S = 0.018
EVEN_WITHIN_TURNS = 0.01
NOISE_STRIDE = 61  # a prime, so that the sampled bins spread over every axis
HANN_NOISE_GAIN = (3 / 8) ** 3  # the share of white noise that the window lets through

_HANN, _SLOPE = np.array([-1, 2, -1]) / 4, np.array([1, 0, -1]) / 4
# What a bin's 27 neighbours are weighted by: for the window, then for kx, ky and omega.
_HANN_AND_SLOPES = np.stack(
    [
        np.kron(np.kron(omega, ky), kx)
        for omega, ky, kx in [
            (_HANN, _HANN, _HANN),
            (_HANN, _HANN, _SLOPE),
            (_HANN, _SLOPE, _HANN),
            (_SLOPE, _HANN, _HANN),
        ]
    ],
    axis=1,
)


@dataclass(frozen=True)
class Spectrum:
    """Positive frequencies below Nyquist. Wavenumbers point the way the waves travel."""

    modes: Array  # (omega, ky, kx) complex64, the FFT
    amplitude: Array  # their magnitudes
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
            replace(
                self, modes=self.modes[band], amplitude=self.amplitude[band], omega=self.omega[band]
            )
            for band in (slice(cut), slice(cut, None))
        )
        return slow, fast

    def noise_power(self) -> float:
        """The median bin's: waves fill too few to move it."""
        thinned = self.amplitude.ravel()[::NOISE_STRIDE]
        if not thinned.size:
            return 0.0
        return float(self.power(np.partition(thinned, len(thinned) // 2)[len(thinned) // 2]))

    def strongest(self, count: int) -> Array:
        """(count, 4) float32 rows of kx, ky, omega and power, strongest first."""
        return self.points(self.strongest_bins(count))

    def strongest_bins(self, count: int) -> Array:
        """(3, count) indices into `modes`, strongest first."""
        flat = self.amplitude.ravel()
        # The count-th highest of the wavenumbers' peaks bounds the answer from below,
        # which leaves a few thousand bins to sort instead of half a million.
        peaks = self.amplitude.max(axis=0, initial=0).ravel()
        bound = np.partition(peaks, -count)[-count] if count <= len(peaks) else 0
        bins = np.flatnonzero(flat >= bound)
        bins = bins[np.argsort(-flat[bins])[:count]]
        return np.array(np.unravel_index(bins, self.amplitude.shape))

    def points(self, bins: Array) -> Array:
        plane, row, column = bins
        power = self.power(self.amplitude[plane, row, column])
        columns = self.kx[column], self.ky[row], self.omega[plane], power
        return np.stack(columns, axis=1, dtype=np.float32)

    def reassigned_points(self, bins: Array) -> tuple[Array, Array]:
        """Points moved from their bins' centres to where their waves really are, and the power of
        the background at each one's wavenumber.

        Under a Hann window, a wave d bins from a centre gives d = (below - above) / (4 windowed).
        A mixture of waves on the dispersion shell is thus moved onto the shell. The first and the
        last frequency lack a neighbour, and are left out.
        """
        bins = bins[:, (bins[0] > 0) & (bins[0] < len(self.omega) - 1)]
        points = self.points(bins)
        if not len(points):
            return points, np.empty(0)
        around = bins[:, :, None] + np.arange(-1, 2)
        plane, row, column = around % np.reshape(self.modes.shape, (3, 1, 1))
        cubes = self.modes[plane[..., None, None], row[:, None, :, None], column[:, None, None]]
        sums = cubes.reshape(-1, 27) @ _HANN_AND_SLOPES
        windowed = sums[:, :1]
        shifts = (sums[:, 1:] * windowed.conj()).real / (np.abs(windowed) ** 2 + 1e-30)
        steps = [axis[1] - axis[0] for axis in (self.kx, self.ky, self.omega)]
        points[:, :3] += shifts.clip(-1.5, 1.5) * steps
        points[:, 3] = self.power(np.abs(windowed[:, 0]))
        # Waves run one way and noise both, so the opposite wavenumber shows the background too.
        both_ways = np.vstack([self.amplitude[:, *(side * bins[1:])] for side in (1, -1)])
        return points, HANN_NOISE_GAIN * self.power(np.median(both_ways, axis=0))


def compute_spectrum(frames: Array, seconds: Array, grid: Grid) -> Spectrum:
    """The paper's 3-D FFT: of frames clipped at ten times their mean, with no window.

    Args:
        frames: (time, y, x) grey levels, all finite.
        seconds: Each frame's time since the first. Uneven times are allowed for.
        grid: The sequence's sampling.

    Returns:
        The positive frequencies, by omega (rad/s), ky and kx (rad/m).
    """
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
    spectrum = Spectrum(planes, np.abs(planes), omega, *wavenumbers(grid), frames.size)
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
