"""The built-in model at work on a station that has no labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wavelens.common.arrays import Array
from wavelens.radar.record import Header, Record
from wavelens.radar.simulator.limits import CELL_SIZES_M, RANGE_OVER_HEIGHT, USUAL_RANGE_OVER_HEIGHT
from wavelens.wave_height.builtin import Builtin
from wavelens.wave_height.estimates import Estimate, Estimates
from wavelens.wave_height.records import Zones
from wavelens.wave_height.tokens import Tokens

UNCALIBRATED = "uncalibrated: the height is the built-in model's, which no buoy has checked here"
NO_ANTENNA_HEIGHT = (
    "no height without the antenna's: set site.antenna_height_m, or give --antenna-height"
)
AROUND_ANTENNA = "no height from a zone around the antenna: cut one that lies to a side of it"
UNKNOWN_RANGE = "the file holds no range, so the interval is wide: give --zone-at, or radar.zones"
# Of log height, for each unit of log range. Nine in ten random stations then lie in the interval.
UNKNOWN_RANGE_WIDTH = 0.7


@dataclass(frozen=True)
class UncalibratedModel:
    builtin: Builtin
    antenna_height_m: float | None
    lacks_range: Callable[[str], bool] = lambda _: False  # of a record's file

    @property
    def simulated(self) -> bool:
        return self.builtin.card.simulated

    def refusal(self, record: Header) -> str:
        return ""

    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        records = [record for zones in recordings for record in zones]
        grids = [record.grid for record in records]
        if self.antenna_height_m is None:
            return Estimates.of(np.full(len(grids), np.nan))
        tokens = Tokens.of(recordings, self.builtin.card.settings, self.antenna_height_m)
        log_hs, error, _ = (each.numpy() for each in self.builtin.heights.heights(tokens))
        hs = np.where([grid.holds_antenna for grid in grids], np.nan, np.exp(log_hs))
        doubt = [
            _range_doubt(each.grid.range_m / self.antenna_height_m)
            if self.lacks_range(each.file)
            else 0.0
            for each in records
        ]
        return Estimates.of(hs, 0, 1, np.hypot(self.builtin.heights.log_width(error), doubt))

    def interval_width(self, per_zone: bool, zones: int) -> float:
        """The whole interval is the built-in model's own."""
        return 0

    def wave_shares(self, recordings: Sequence[Zones]) -> Array:
        return self.builtin.wave_shares(recordings)

    def doubts(self, record: Record, estimate: Estimate) -> list[str]:
        grid = record.grid
        if self.antenna_height_m is None:
            return [NO_ANTENNA_HEIGHT]
        if grid.holds_antenna:
            return [AROUND_ANTENNA]
        doubts = [UNCALIBRATED, *[UNKNOWN_RANGE] * self.lacks_range(record.file)]
        for value, (low, high), words in (
            (
                grid.range_m / self.antenna_height_m,
                RANGE_OVER_HEIGHT,
                "ranges of {} antenna heights",
            ),
            (max(grid.dx_m, grid.dy_m), CELL_SIZES_M, "cells of {} m"),
        ):
            if not low <= value <= high:
                doubts.append("it has met only " + words.format(f"{low:g} to {high:g}"))
        return doubts


def _range_doubt(assumed_range_over_height: float) -> float:
    """What the interval gains in log height, by how far the usual ranges lie from the assumed."""
    ratios = np.divide(USUAL_RANGE_OVER_HEIGHT, assumed_range_over_height)
    return UNKNOWN_RANGE_WIDTH * float(np.abs(np.log(ratios)).max())
