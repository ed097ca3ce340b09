"""The sea state in radar files, with its quality and the reason for it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from wavelens.errors import Fault
from wavelens.files import list_files
from wavelens.models.storage import StoredModel
from wavelens.qartod import SUSPECT
from wavelens.radar.extraction import Record
from wavelens.radar.formats.source import Station
from wavelens.radar.quality import Verdict, judge, unfit_for_height
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ArrayGeometry, ExtractSettings
from wavelens.wave_height.records import place_of, without_repeats
from wavelens.wave_height.sea_state import Reading, Tabulator

# A station's first day needs no PyTorch, and a bare GPU machine has no file readers.
if TYPE_CHECKING:
    from wavelens.cache import Cache
    from wavelens.wave_height.model import HeightModel

RECORDINGS_AT_ONCE = 256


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
    def restore(cls, stored: StoredModel) -> Self:
        from wavelens.wave_height.model import HeightModel

        return cls.of(HeightModel.of(stored))

    def with_geometry(self, arrays: ArrayGeometry) -> Self:
        """For bare arrays. Unless `arrays` gives both sizes, it only amends the model's own."""
        if not (arrays.cell_size_m and arrays.rotation_time_s):
            given = vars(arrays).items() - vars(ArrayGeometry()).items()
            arrays = replace(self.station.radar.arrays, **dict(given))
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
        return self.table(self.read(records, faults), per_zone, spectra)

    def read(self, records: Iterable[Record], faults: list[Fault]) -> Iterator[list[Reading]]:
        """The zones of each recording. `records` come in order of time."""
        accepted = without_repeats((r for r in records if self._accepts(r, faults)), faults)
        together = groupby(accepted, itemgetter("time_ms"))
        recordings = (sorted(zones, key=place_of) for _, zones in together)
        while batch := list(islice(recordings, RECORDINGS_AT_ONCE)):
            yield from self._read(batch)

    def table(
        self, recordings: Iterable[list[Reading]], per_zone: bool = False, spectra: bool = False
    ) -> pd.DataFrame:
        return Tabulator(self.station.site.depth_m, self.model, per_zone, spectra).table(recordings)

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
        usable = [zone.record for zones in judged for zone in zones if zone.usable]
        estimates = zip(*model.estimate(usable), strict=True)

        def with_height(zone: Reading) -> Reading:
            if not zone.usable:
                return zone
            hs, difficulty = next(estimates)
            reasons = "; ".join(filter(None, [zone.verdict.reason, *model.doubts(zone.record, hs)]))
            verdict = Verdict(SUSPECT, reasons) if reasons else zone.verdict
            return Reading(zone.record, verdict, hs, difficulty)

        return [[with_height(zone) for zone in zones] for zones in judged]
