"""The sea state in radar files, with its quality and the reason for it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from wavelens.errors import Fault
from wavelens.files import list_files
from wavelens.qartod import FAIL, SUSPECT
from wavelens.radar.current import combine_currents
from wavelens.radar.extraction import Record, current_of
from wavelens.radar.formats.source import Station
from wavelens.radar.quality import Verdict, judge, unfit_for_height
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ArrayGeometry, ExtractSettings
from wavelens.radar.waves import WaveSpectrum
from wavelens.wave_height.records import repeat_fault

# A station's first day needs no PyTorch, and a bare GPU machine has no file readers.
if TYPE_CHECKING:
    from wavelens.cache import Cache
    from wavelens.models.storage import StoredModel
    from wavelens.wave_height.model import HeightModel

RECORDINGS_AT_ONCE = 256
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


@dataclass(frozen=True)
class Predictor:
    """With no model it gives what physics alone can: all but the height."""

    station: Station
    extract: ExtractSettings
    model: "HeightModel | None" = None

    @classmethod
    def of(cls, model: "HeightModel") -> Self:
        return cls(model.station, model.extract, model)

    @classmethod
    def restore(cls, stored: "StoredModel") -> Self:
        from wavelens.wave_height.model import HeightModel

        return cls.of(HeightModel.of(stored))

    def reading(self, arrays: ArrayGeometry) -> Self:
        """The same, taking bare arrays to have this geometry if it gives a cell size."""
        if arrays.cell_size_m is None:
            return self
        radar = replace(self.station.radar, arrays=arrays)
        return replace(self, station=replace(self.station, radar=radar))

    def predict(
        self, paths: Sequence[Path], cache: "Cache", per_zone: bool = False, spectra: bool = False
    ) -> tuple[pd.DataFrame, list[Fault]]:
        """A row per recording, or per zone of each. A failed one has no values."""
        from wavelens.radar.archive import Archive

        archive = Archive(self.station, cache)
        records = archive.extract_in_time_order(archive.sources(list_files(paths)), self.extract)
        table = self.estimate(records, archive.faults, per_zone, spectra)
        return table, list(dict.fromkeys(archive.faults))

    def estimate(
        self,
        records: Iterable[Record],
        faults: list[Fault],
        per_zone: bool = False,
        spectra: bool = False,
    ) -> pd.DataFrame:
        """`records` come in order of time. With `spectra`, each row has its `spectrum` too."""
        recordings, rows = self._recordings(records, faults), []
        while batch := list(islice(recordings, RECORDINGS_AT_ONCE)):
            for zones in self._read(batch):
                seen = sum(zone.verdict.quality != FAIL for zone in zones)
                parts = [[zone] for zone in zones] if per_zone else [zones]
                rows += [self._row(part, seen, per_zone, spectra) for part in parts]
        columns = ["time", *["zone"] * per_zone, *DECIMALS, "quality", "reason"]
        columns += [*["zones"] * (not per_zone), "simulated", *["spectrum"] * spectra]
        table = pd.DataFrame(rows, columns=columns)
        table["time"] = pd.DatetimeIndex(np.array(table.time, "M8[ms]"), tz="UTC")
        return table

    def _recordings(self, records: Iterable[Record], faults: list[Fault]) -> Iterator[list[Record]]:
        accepted = (record for record in records if self._accepts(record, faults))
        for _, together in groupby(accepted, lambda record: record["time_ms"]):
            zones: dict[tuple[int, ...], Record] = {}
            for record in together:
                place = record["zone"], round(record["east_m"]), round(record["north_m"])
                if (first := zones.setdefault(place, record)) is not record:
                    faults.append(repeat_fault(record["file"], first["file"]))
            yield [zones[place] for place in sorted(zones)]

    def _accepts(self, record: Record, faults: list[Fault]) -> bool:
        if record["time_ms"] is None:
            cause, remedy = "it has no date", "Put its start in its name, as in 20240131T060000"
        elif not self.model or unfit_for_height(record) or self.model.accepts(record):
            return True
        else:
            trained = self.model.grids[0]
            cause = f"its grid is {Grid.of(record)}, but the model was trained for {trained}"
            remedy = "Record on the model's grid, or train a model on this one"
        faults.append(Fault(record["file"], cause, remedy))
        return False

    def _read(self, recordings: list[list[Record]]) -> list[list[Reading]]:
        judged = [[Reading(record, judge(record)) for record in zones] for zones in recordings]
        if not (model := self.model):
            return judged
        usable = [zone.record for zones in judged for zone in zones if zone.verdict.quality != FAIL]
        estimates = zip(*model.estimate(usable), strict=True)

        def with_height(zone: Reading) -> Reading:
            if zone.verdict.quality == FAIL:
                return zone
            hs, difficulty = next(estimates)
            reasons = "; ".join(filter(None, [zone.verdict.reason, *model.doubts(zone.record, hs)]))
            verdict = Verdict(SUSPECT, reasons) if reasons else zone.verdict
            return Reading(zone.record, verdict, hs, difficulty)

        return [[with_height(zone) for zone in zones] for zones in judged]

    def _row(self, zones: list[Reading], seen: int, per_zone: bool, spectra: bool) -> Record:
        usable = [zone for zone in zones if zone.verdict.quality != FAIL]
        records, verdict = [zone.record for zone in usable], combine_verdicts(zones)
        values: dict[str, Any] = dict.fromkeys(DECIMALS, np.nan)
        spectrum = WaveSpectrum.of(records, self.station.site.depth_m)
        if usable:
            values["tp"], values["direction"] = spectrum.peak()
            current = combine_currents([current_of(record) for record in records])
            if current.uncertainty_m_s <= WORST_CURRENT_M_S:
                values["current_speed"], values["current_direction"] = current.speed_and_direction
        if usable and self.model:
            hs, difficulty = np.mean([(zone.hs, zone.difficulty) for zone in usable], axis=0)
            low, high = self.model.interval(
                hs, difficulty, "zone" if per_zone else "recording", seen
            )
            values |= {"hs": hs, "hs_low": low, "hs_high": high}
        marks = [zone.record["simulated"] for zone in zones]
        return {
            "time": zones[0].record["time_ms"],
            "zone": zones[0].record["zone"],
            **{name: round(values[name], decimals) for name, decimals in DECIMALS.items()},
            **vars(verdict),
            "zones": len(usable),
            "simulated": any(marks) or bool(self.model and self.model.card["simulated"]),
            "spectrum": spectrum.density(values["hs"]).astype(np.float32) if spectra else None,
        }


def combine_verdicts(zones: Sequence[Reading]) -> Verdict:
    """A recording is as good as the worst of the zones that it is made from."""
    used = [zone.verdict.quality for zone in zones if zone.verdict.quality != FAIL]
    quality = max(used, default=FAIL)
    if 0 < len(used) < len(zones) / 2:  # what ruined most zones has probably touched the rest
        quality = SUSPECT
    if len({zone.verdict.reason for zone in zones}) == 1:
        return Verdict(quality, zones[0].verdict.reason)
    named = [f"zone {z.record['zone']}: {z.verdict.reason}" for z in zones if z.verdict.reason]
    return Verdict(quality, "; ".join(named))
