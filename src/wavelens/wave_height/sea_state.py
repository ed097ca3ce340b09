"""What was read from the zones of recordings, as rows of sea state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wavelens.qartod import FAIL, SUSPECT
from wavelens.radar.current import combine_currents
from wavelens.radar.extraction import Record, current_of
from wavelens.radar.quality import Verdict
from wavelens.radar.waves import WaveSpectrum

if TYPE_CHECKING:
    from wavelens.wave_height.model import HeightModel

WORST_CURRENT_M_S = 0.15  # a current with a larger standard error is left empty
DECIMALS = {"hs": 3, "hs_low": 3, "hs_high": 3, "tp": 2, "direction": 1}
DECIMALS |= {"current_speed": 3, "current_direction": 1}


@dataclass(frozen=True)
class Reading:
    """One zone of a recording."""

    record: Record
    verdict: Verdict
    hs: float = np.nan
    difficulty: float = np.nan

    @property
    def usable(self) -> bool:
        return self.verdict.quality != FAIL


@dataclass(frozen=True)
class Tabulator:
    """Makes a row of each recording, or of each zone. With `spectra`, each has its `spectrum`."""

    depth_m: float
    model: "HeightModel | None"
    per_zone: bool = False
    spectra: bool = False

    def table(self, recordings: Iterable[list[Reading]]) -> pd.DataFrame:
        rows = []
        for zones in recordings:
            seen = sum(zone.usable for zone in zones)
            parts = [[zone] for zone in zones] if self.per_zone else [zones]
            rows += [self._row(part, seen) for part in parts]
        columns = ["time", "zone", *DECIMALS, "quality", "reason", "zones", "simulated", "spectrum"]
        columns.remove("zones" if self.per_zone else "zone")
        table = pd.DataFrame(rows, columns=columns if self.spectra else columns[:-1])
        table["time"] = pd.DatetimeIndex(np.array(table.time, "M8[ms]"), tz="UTC")
        return table

    def _row(self, zones: list[Reading], seen: int) -> Record:
        usable = [zone for zone in zones if zone.usable]
        records, verdict = [zone.record for zone in usable], combine_verdicts(zones)
        values: dict[str, Any] = dict.fromkeys(DECIMALS, np.nan)
        spectrum = WaveSpectrum.of(records, self.depth_m)
        if usable:
            values["tp"], values["direction"] = spectrum.peak()
            current = combine_currents([current_of(record) for record in records])
            if current.uncertainty_m_s <= WORST_CURRENT_M_S:
                values["current_speed"], values["current_direction"] = current.speed_and_direction
        if usable and self.model:
            hs, difficulty = np.mean([(zone.hs, zone.difficulty) for zone in usable], axis=0)
            kind = "zone" if self.per_zone else "recording"
            low, high = self.model.interval(hs, difficulty, kind, seen)
            values |= {"hs": hs, "hs_low": low, "hs_high": high}
        marks = [zone.record["simulated"] for zone in zones]
        return {
            "time": zones[0].record["time_ms"],
            "zone": zones[0].record["zone"],
            **{name: round(values[name], decimals) for name, decimals in DECIMALS.items()},
            **vars(verdict),
            "zones": len(usable),
            "simulated": any(marks) or bool(self.model and self.model.card["simulated"]),
            "spectrum": spectrum.density(values["hs"]).astype(np.float32) if self.spectra else None,
        }


def combine_verdicts(zones: Sequence[Reading]) -> Verdict:
    """A recording is as good as the worst of the zones that it is made from."""
    used = [zone.verdict.quality for zone in zones if zone.usable]
    quality = max(used, default=FAIL)
    if 0 < len(used) < len(zones) / 2:  # what ruined most zones has probably touched the rest
        quality = SUSPECT
    if len({zone.verdict.reason for zone in zones}) == 1:
        return Verdict(quality, zones[0].verdict.reason)
    named = [f"zone {z.record['zone']}: {z.verdict.reason}" for z in zones if z.verdict.reason]
    return Verdict(quality, "; ".join(named))
