"""occurrence.tif: how often each cell was seen as sea, and how often with waves."""

import io
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from rasterio import Affine
from skimage.measure import block_reduce

from wavelens.common.arrays import Array, Flags
from wavelens.sar.georeference import WGS84, Georeference
from wavelens.sar.rasters import new_geotiff
from wavelens.survey.ledger import Ledger

CELLS_PER_DEGREE = 64  # 1.7 km; cells are doubled until the survey fits into MOST_CELLS
MOST_CELLS = 2**19
AROUND = 360 * CELLS_PER_DEGREE
SAMPLE_M = 600.0  # a scene is looked at in blocks of this size


def cells_of(place: Georeference, sea: Flags, waves: Flags, pixel_size_m: float) -> bytes:
    """The cells that a scene sees: (3, n) rows south from the pole, columns east, and any wave."""
    step = max(round(SAMPLE_M / pixel_size_m), 1)
    rows, columns = np.nonzero(block_reduce(sea, step, np.any))
    middles = np.minimum((np.column_stack([columns, rows]) + 0.5) * step, sea.shape[::-1])
    longitude, latitude = place.locate(middles).T * CELLS_PER_DEGREE
    numbers = (AROUND // 4 - latitude).astype(int) * AROUND + (longitude % AROUND).astype(int)
    with_waves = numbers[block_reduce(waves, step, np.any)[rows, columns]]
    seen = np.unique(numbers)
    cells = np.array([*np.divmod(seen, AROUND), np.isin(seen, with_waves)], np.int16)
    np.save(file := io.BytesIO(), cells)
    return file.getvalue()


@dataclass(frozen=True)
class Occurrence:
    counts: Array  # (waves or sea, month, row, column); month 0 holds the scenes with no date
    transform: Affine  # east of the antimeridian, longitudes may run on past 180

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        row_seen, column_seen = np.zeros(AROUND // 2 + 1, bool), np.zeros(AROUND, bool)
        for _, (rows, columns, _) in _scenes(ledger):
            row_seen[rows], column_seen[columns] = True, True
        if not row_seen.any():
            return cls(np.zeros((2, 13, 1, 1), np.uint32), Affine(360, 0, -180, 0, -180, 90))

        # The map begins after the widest stretch of longitude that no scene sees.
        seen = np.flatnonzero(column_seen)
        gaps = np.diff(seen, prepend=seen[-1] - AROUND)
        west, width = int(seen[gaps.argmax()]), AROUND + 1 - int(gaps.max())
        north, south = np.flatnonzero(row_seen)[[0, -1]]
        size = 2 ** max(math.ceil(math.log2(width * (south + 1 - north) / MOST_CELLS) / 2), 0)
        shape = (south - north) // size + 1, (width - 1) // size + 1
        counts = np.zeros((2, 13, shape[0] * shape[1]), np.uint32)
        for month, (rows, columns, waves) in _scenes(ledger):
            cells = (rows - north) // size * shape[1] + (columns - west) % AROUND // size
            counts[0, month, cells[waves > 0]] += 1  # a cell that is named twice gains only one
            counts[1, month, cells] += 1
        west_deg, cell_deg = (west / CELLS_PER_DEGREE + 180) % 360 - 180, size / CELLS_PER_DEGREE
        transform = Affine(cell_deg, 0, west_deg, 0, -cell_deg, 90 - north / CELLS_PER_DEGREE)
        return cls(counts.reshape(2, 13, *shape), transform)

    def bands(self, month: int | None = None) -> dict[str, Array]:
        waves, sea = self.counts.sum(axis=1) if month is None else self.counts[:, month]
        return {"waves": waves, "sea": sea, "ratio": np.where(sea, waves / sea.clip(1), np.nan)}

    def write(self, path: Path, simulated: bool) -> None:
        profile = {
            "crs": WGS84,
            "transform": self.transform,
            "nodata": np.nan,
            "interleave": "band",
        }
        with new_geotiff(path, (39, *self.counts.shape[2:]), "float32", profile, simulated) as tif:
            for period, month in enumerate([None, *range(1, 13)]):
                for number, (name, band) in enumerate(self.bands(month).items(), 3 * period + 1):
                    tif.write(band.astype(np.float32), number)
                    tif.set_band_description(number, f"{name}_{month:02}" if month else name)


def _scenes(ledger: Ledger) -> Iterator[tuple[int, Array]]:
    for summary, cells in ledger.select("SELECT summary, cells FROM scenes WHERE cells NOT NULL"):
        time = json.loads(summary)["time"]
        yield int(time[5:7]) if time else 0, np.load(io.BytesIO(cells)).astype(int)
