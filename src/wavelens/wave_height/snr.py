"""The classical method, Hs = a + b sqrt(SNR): the baseline that a model has to beat."""

from collections.abc import Sequence

import numpy as np

from wavelens.arrays import Array
from wavelens.radar.extraction import Record
from wavelens.radar.waves import signal_to_noise

ANY_ZONE = "any"
FEWEST_FOR_A_ZONE = 10

Calibration = dict[str, list[float]]  # a and b, by zone


def calibrate_snr(records: Sequence[Record], depth_m: float) -> Calibration:
    """Each zone gets its own line, since each has its own range and look."""
    terms, hs = _terms(records, depth_m), np.array([record["hs"] for record in records])
    zones = np.array([str(record["zone"]) for record in records])
    groups = {str(zone): zones == zone for zone in np.unique(zones)}
    groups = {zone: rows for zone, rows in groups.items() if rows.sum() >= FEWEST_FOR_A_ZONE}
    groups[ANY_ZONE] = np.ones(len(hs), bool)
    return {
        name: np.linalg.lstsq(terms[rows], hs[rows])[0].tolist() for name, rows in groups.items()
    }


def snr_heights(records: Sequence[Record], calibration: Calibration, depth_m: float) -> Array:
    lines = [calibration.get(str(record["zone"]), calibration[ANY_ZONE]) for record in records]
    heights: Array = (_terms(records, depth_m) * np.reshape(lines, (-1, 2))).sum(axis=1)
    return heights.clip(min=0)


def _terms(records: Sequence[Record], depth_m: float) -> Array:
    roots = np.sqrt([signal_to_noise(record, depth_m) for record in records])
    return np.column_stack([np.ones(len(roots)), roots])
