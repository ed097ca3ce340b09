"""The classical method, Hs = a + b sqrt(SNR): the baseline that a model has to beat."""

from collections.abc import Sequence

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.waves import signal_to_noise
from wavelens.wave_height.card import SnrLines
from wavelens.wave_height.estimators.base import Regressor
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings

ANY_ZONE = "any"
FEWEST_FOR_A_ZONE = 10


class Snr(Regressor):
    @classmethod
    def rows_of(
        cls, recordings: Sequence[Zones], settings: Settings, antenna_height_m: float
    ) -> Array:
        return snr_rows(recordings)

    @classmethod
    def regress(cls, rows: Array, hs: Array, fold: Array, seed: int) -> dict[str, Array]:
        return {zone: np.array(line) for zone, line in fit_lines(rows, hs).items()}

    def heights(self, rows: Array) -> Array:
        return snr_heights(rows, {zone: line.tolist() for zone, line in self.parameters.items()})


def snr_rows(recordings: Sequence[Zones]) -> Array:
    """Each zone's number, and the root of its signal-to-noise ratio."""
    rows = [(zone.zone, signal_to_noise(zone) ** 0.5) for zones in recordings for zone in zones]
    return np.reshape(rows, (-1, 2))


def fit_lines(rows: Array, hs: Array) -> SnrLines:
    """Fit a and b for each zone, since each has its own range and look; and for any zone."""
    zones, terms = rows[:, 0].astype(int), np.column_stack([np.ones(len(rows)), rows[:, 1]])
    groups = {str(zone): zones == zone for zone in np.unique(zones)}
    groups = {zone: kept for zone, kept in groups.items() if kept.sum() >= FEWEST_FOR_A_ZONE}
    groups[ANY_ZONE] = np.ones(len(hs), bool)
    return {name: np.linalg.lstsq(terms[k], hs[k])[0].tolist() for name, k in groups.items()}


def snr_heights(rows: Array, lines: SnrLines) -> Array:
    chosen = [lines.get(str(int(zone)), lines[ANY_ZONE]) for zone in rows[:, 0]]
    a, b = np.reshape(chosen, (-1, 2)).T
    heights: Array = (a + b * rows[:, 1]).clip(min=0)
    return heights
