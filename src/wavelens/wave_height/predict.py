"""The sea state in radar files, with its quality and the reason for it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from wavelens.common.files import list_files
from wavelens.common.qartod import SUSPECT
from wavelens.errors import Fault
from wavelens.models.storage import StoredModel
from wavelens.radar.formats.source import Station
from wavelens.radar.quality import Verdict, clock_doubts, judge, unfit_for_height
from wavelens.radar.record import Record
from wavelens.radar.settings import ArrayGeometry, ExtractSettings, Zone
from wavelens.training.devices import torch_threads
from wavelens.wave_height.builtin import Builtin
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.records import recordings_of, without_repeats
from wavelens.wave_height.sea_state import JudgedZone, SeaModel, Tabulator
from wavelens.wave_height.uncalibrated import UncalibratedModel

if TYPE_CHECKING:  # a bare GPU machine has no file readers
    from wavelens.cache import Cache

RECORDINGS_AT_ONCE = 256
UNDATED = "it has no date", "Put its start in its name, as in 20240131T060000"


@dataclass(frozen=True)
class Predictor:
    station: Station
    extract: ExtractSettings
    model: SeaModel

    @classmethod
    def of(cls, model: HeightModel) -> Self:
        return cls(*model.input_settings(model.card.radar), model)

    @classmethod
    def restore(cls, stored: StoredModel, **site: float) -> Self:
        """The predictor of a stored model. `site` overrides its antenna's height or its depth."""
        return cls.of(HeightModel.of(stored, **site))

    @classmethod
    def uncalibrated(cls, builtin: Builtin, station: Station, extract: ExtractSettings) -> Self:
        from wavelens.radar.reader import is_placed_by_default

        lacks_range = partial(is_placed_by_default, radar=station.radar)
        model = UncalibratedModel(builtin, station.site.antenna_height_m, lacks_range)
        return cls(station, extract, model)

    def with_zones(self, zones: dict[int, Zone]) -> Self:
        """A copy that takes the zones to lie there."""
        return self._with_radar(zones=zones)

    def with_geometry(self, arrays: ArrayGeometry, said: Collection[str] = ()) -> Self:
        """A copy that reads bare arrays with this geometry.

        Unless `arrays` gives both sizes, it only amends the model's own: where it differs from
        the defaults, and in the fields that were `said` outright.
        """
        if not (arrays.cell_size_m and arrays.rotation_time_s):
            defaults = vars(ArrayGeometry())
            given = {k: v for k, v in vars(arrays).items() if k in said or v != defaults[k]}
            arrays = replace(self.station.radar.arrays, **given)
        return self._with_radar(arrays=arrays)

    def _with_radar(self, **changes: Any) -> Self:
        radar = replace(self.station.radar, **changes)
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
        """The table of sea states, from records in order of time. Refusals go to `faults`."""
        # The networks are small, and waking a thread costs more than it saves.
        with torch_threads(1):
            return Tabulator(self.model, per_zone, spectra).table(self.read(records, faults))

    def read(
        self, records: Iterable[Record], faults: list[Fault]
    ) -> Iterator[list[list[JudgedZone]]]:
        """Batches of recordings, each a list of its zones."""
        accepted = without_repeats((r for r in records if self._accepts(r, faults)), faults)
        recordings = recordings_of(accepted)
        while batch := list(islice(recordings, RECORDINGS_AT_ONCE)):
            yield self._read(batch)

    def _accepts(self, record: Record, faults: list[Fault]) -> bool:
        if record.time_ms is None:
            cause, remedy = UNDATED
        elif (cause := self.model.refusal(record)) and not unfit_for_height(record):
            remedy = "Record on the model's grid, train a model on this one, or use --model builtin"
        else:
            return True
        faults.append(Fault(record.file, cause, remedy))
        return False

    def _read(self, recordings: list[list[Record]]) -> list[list[JudgedZone]]:
        judged = [[JudgedZone(record, judge(record)) for record in zones] for zones in recordings]
        usable = [kept for zones in judged if (kept := [z.record for z in zones if z.usable])]
        estimates = iter(self.model.estimate(usable).zones() if usable else [])

        def with_height(zone: JudgedZone) -> JudgedZone:
            if not zone.usable:
                return zone
            estimate = next(estimates)
            doubts = self.model.doubts(zone.record, estimate) + clock_doubts(zone.record)
            reasons = "; ".join(filter(None, [zone.verdict.reason, *doubts]))
            return JudgedZone(
                zone.record, Verdict(SUSPECT, reasons) if reasons else zone.verdict, estimate
            )

        return [[with_height(zone) for zone in zones] for zones in judged]
