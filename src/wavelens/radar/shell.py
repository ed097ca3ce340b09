"""The dispersion filter: what of an image spectrum is waves, by frequency and direction."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import aliased, intrinsic_frequency, shell_thickness
from wavelens.radar.sequence import Grid
from wavelens.radar.spectrum import Spectrum, wavenumbers

FREQUENCIES_HZ = np.geomspace(0.04, 0.4, 28)  # intrinsic: as a drifting buoy would feel them
DIRECTIONS_DEG = np.arange(0, 360, 15.0)  # from
FREQUENCY_STEP = float(np.log(FREQUENCIES_HZ[1] / FREQUENCIES_HZ[0]))
SHAPE = len(FREQUENCIES_HZ), len(DIRECTIONS_DEG)
FEWEST_WAVELENGTHS = 1.5  # across a zone; longer patterns are uneven brightness
PROBES = 3  # along each side of a wavenumber cell, which may span several bins


@dataclass(frozen=True)
class Plane:
    """A grid's wavenumber cells, flattened."""

    k: Array  # (cell, 2)
    opposite: Array  # the cell of -k
    shells: Array  # (2, cell): intrinsic frequencies of the waves and of their first harmonic
    thickness: Array
    to_bins: sparse.coo_array  # (frequency x direction, cell)


def filter_shell(spectrum: Spectrum, grid: Grid, depth_m: float, current: Array) -> Array:
    """(3, frequency, direction) image power: of the waves and of their first harmonic, each above
    the background; and of the background itself, over all frequencies of the transform."""
    count = len(spectrum.omega)
    if not count:
        return np.zeros((3, *SHAPE), np.float32)
    # Rounded, so that an antenna's wandering speed does not defeat the cache.
    dy_m, dx_m, omega_bin = (round(step, 3) for step in (grid.dy_m, grid.dx_m, grid.omega_bin))
    plane = _plane(grid.ny, grid.nx, dy_m, dx_m, depth_m, omega_bin)
    running = np.zeros((count + 1, len(plane.k)), np.float32)
    np.square(spectrum.amplitude.reshape(count, -1), out=running[1:])
    for row in range(1, count):  # several times as fast as cumsum along the first axis
        running[row + 1] += running[row]

    # A wave whose frequency aliases to a negative one shows at the opposite wavenumber.
    omega = aliased(plane.shells + plane.k @ current.astype(np.float32), grid)
    cells = np.where(omega >= 0, np.arange(len(plane.k)), plane.opposite)
    centre = (np.abs(omega) - np.float32(spectrum.omega[0])) / np.float32(grid.omega_bin) + 1
    reach = plane.thickness / np.float32(grid.omega_bin)
    first, end = (np.clip(centre + side * reach, 0, count).astype(np.intp) for side in (-1, 1))
    power = running.take(end * len(plane.k) + cells) - running.take(first * len(plane.k) + cells)
    bins = (end - first).astype(np.float32)

    spare_power, spare_bins = running[-1] - power[0], count - bins[0]
    background = (spare_power + spare_power[plane.opposite]) / np.maximum(
        spare_bins + spare_bins[plane.opposite], 1
    )
    layers = np.vstack([power - bins * background, count * background])
    binned: Array = (plane.to_bins @ layers.T).T / np.float32(spectrum.samples) ** 2
    return binned.reshape(3, *SHAPE)


def frequency_place(omega: Array) -> Array:
    """The fractional index into FREQUENCIES_HZ of a frequency in rad/s."""
    place: Array = np.log(omega / float(2 * np.pi * FREQUENCIES_HZ[0])) / FREQUENCY_STEP
    return place


def direction_index(kx: Array, ky: Array) -> Array:
    """The index into DIRECTIONS_DEG of the direction that waves come from."""
    index: Array = np.rint(np.arctan2(-kx, -ky) / (2 * np.pi) * SHAPE[1]).astype(int) % SHAPE[1]
    return index


@lru_cache(maxsize=32)
def _plane(ny: int, nx: int, dy_m: float, dx_m: float, depth_m: float, omega_bin: float) -> Plane:
    vectors, opposite, (cells, probed_k, direction) = _cells(ny, nx, dy_m, dx_m)
    frequency = np.rint(frequency_place(intrinsic_frequency(probed_k, depth_m))).astype(int)
    kept = (frequency >= 0) & (frequency < SHAPE[0])
    places = (frequency * SHAPE[1] + direction)[kept], cells[kept]
    shares = np.full(kept.sum(), 1 / PROBES**2, np.float32)
    k, grid = np.hypot(*vectors.T), Grid(1, ny, nx, 2 * np.pi / omega_bin, dy_m, dx_m, 0, 0)
    return Plane(
        vectors.astype(np.float32),
        opposite,
        np.stack([n * intrinsic_frequency(k / n, depth_m) for n in (1, 2)], dtype=np.float32),
        shell_thickness(k, grid, depth_m).astype(np.float32),
        sparse.coo_array((shares, places), (SHAPE[0] * SHAPE[1], len(k))),
    )


@lru_cache(maxsize=8)
def _cells(ny: int, nx: int, dy_m: float, dx_m: float) -> tuple[Array, Array, list[Array]]:
    """Whatever the depth: each cell's k and opposite, and each probe's cell, |k| and direction."""
    ky, kx = wavenumbers(Grid(1, ny, nx, 1, dy_m, dx_m, 0, 0))
    kx, ky = (axis.ravel() for axis in np.meshgrid(kx, ky))
    rows, columns = np.indices((ny, nx)).reshape(2, -1)
    # The grid's corners are left out, so that every direction reaches the same frequency.
    resolved = np.hypot(kx, ky) < np.pi / max(dx_m, dy_m)
    resolved &= np.hypot(kx * nx * dx_m, ky * ny * dy_m) > 2 * np.pi * FEWEST_WAVELENGTHS

    probes = ((np.arange(PROBES) + 0.5) / PROBES - 0.5) * 2 * np.pi
    cells, east, north = np.broadcast_arrays(
        np.flatnonzero(resolved),
        kx[resolved] + probes[:, None, None] / (nx * dx_m),
        ky[resolved] + probes[:, None] / (ny * dy_m),
    )
    probed = cells, np.hypot(east, north).astype(np.float32), direction_index(east, north)
    opposite = -rows % ny * nx + -columns % nx
    return np.column_stack([kx, ky]), opposite, [each.ravel() for each in probed]
