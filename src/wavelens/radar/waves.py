"""From image spectra to the waves' own spectrum, by a fixed transfer function."""

from collections.abc import Sequence

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import wavenumber
from wavelens.radar.record import Record
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ

MTF_EXPONENT = 1.2  # image power is wave power times k to this (Nieto Borge and others, 2004)
ACROSS_THE_LOOK = 0.05  # how well waves that run across the look are seen, beside 1 along it
NOISE_SHARE = 0.03  # of the background, which its subtraction may leave behind


def wavenumbers_of(record: Record) -> Array:
    """The wavenumbers in rad/m of FREQUENCIES_HZ, in the zone's depth."""
    return wavenumber(2 * np.pi * FREQUENCIES_HZ, record.depth.best_m)


def transfer(record: Record) -> Array:
    """The modulation transfer function by frequency, up to a constant."""
    return (wavenumbers_of(record) / 0.05) ** MTF_EXPONENT


def look_cosines(record: Record) -> Array:
    """For each of DIRECTIONS_DEG, the cosine to the look: 1 for waves toward the antenna."""
    cosines: Array = np.cos(np.radians(DIRECTIONS_DEG) - record.grid.look_rad)
    return cosines


def signal_to_noise(record: Record) -> float:
    """The classical SNR: the waves' power, corrected by the transfer function, over the rest."""
    waves, _, background = record.waves.shell.sum(axis=2, dtype=float)
    return max(float(waves @ (1 / transfer(record))), 0) / max(float(background.sum()), 1e-30)


def classical_shares(zones: Sequence[Record]) -> Array:
    """(frequency, direction) shares of the variance, or NaN where no wave shows.

    Zones that look different ways fill in the directions that each sees poorly.
    """
    waves, _, background = np.sum([zone.waves.shell for zone in zones], axis=0, dtype=float)
    seen = sum(np.outer(transfer(z), ACROSS_THE_LOOK + look_cosines(z) ** 2) for z in zones)
    variance = np.maximum(waves - NOISE_SHARE * background, 0) / seen
    shares: Array = variance / (variance.sum() or np.nan)
    return shares
