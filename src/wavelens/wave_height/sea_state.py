"""What was read from the zones of recordings, as rows of sea state."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from wavelens.common.arrays import Array
from wavelens.common.qartod import FAIL, SUSPECT
from wavelens.radar.current import combine_currents
from wavelens.radar.depth import combine_depths
from wavelens.radar.quality import Verdict
from wavelens.radar.record import Header, Record
from wavelens.radar.shell import SHAPE
from wavelens.radar.wave_spectrum import WaveSpectrum
from wavelens.wave_height.columns import DECIMALS, column_names
from wavelens.wave_height.estimates import Estimate, Estimates
from wavelens.wave_height.records import Zones

WORST_CURRENT_M_S = 0.15  # a current with a larger standard error is left empty


class SeaModel(Protocol):
    """A station's own model, or the built-in one."""

    @property
    def simulated(self) -> bool: ...

    def refusal(self, record: Header) -> str:
        """Why it cannot take a sequence; empty if it can."""

    def estimate(self, recordings: Sequence[Zones]) -> Estimates: ...

    def interval_width(self, per_zone: bool, zones: int) -> float: ...

    def wave_shares(self, recordings: Sequence[Zones]) -> Array:
        """(recording, frequency, direction) shares of the variance."""

    def doubts(self, record: Record, estimate: Estimate) -> list[str]: ...


@dataclass(frozen=True)
class JudgedZone:
    """One zone of a recording."""

    record: Record
    verdict: Verdict
    estimate: Estimate | None = None  # of a usable one

    @property
    def usable(self) -> bool:
        return self.verdict.quality != FAIL


@dataclass(frozen=True)
class Tabulator:
    """Makes a row of each recording, or of each zone. With `spectra`, each has its `spectrum`."""

    model: SeaModel
    per_zone: bool = False
    spectra: bool = False

    def table(self, batches: Iterable[list[list[JudgedZone]]]) -> pd.DataFrame:
        """The table of sea states, from batches of recordings that each list their zones."""
        rows = [row for batch in batches for row in self._rows(batch)]
        columns = column_names(self.per_zone) + ["spectrum"] * self.spectra
        table = pd.DataFrame(rows, columns=columns).round(DECIMALS)
        table["time"] = pd.DatetimeIndex(np.array(table.time, "M8[ms]"), tz="UTC")
        return table

    def _rows(self, recordings: list[list[JudgedZone]]) -> Iterable[dict[str, Any]]:
        parts = [
            (part, sum(zone.usable for zone in zones))
            for zones in recordings
            for part in ([[zone] for zone in zones] if self.per_zone else [zones])
        ]
        usable = [[zone.record for zone in part if zone.usable] for part, _ in parts]
        shares: Iterator[Array] = iter(
            self.model.wave_shares([z for z in usable if z]) if any(usable) else []
        )
        for (zones, seen), records in zip(parts, usable, strict=True):
            spectrum = WaveSpectrum(next(shares) if records else np.full(SHAPE, np.nan))
            values = dict.fromkeys(DECIMALS, np.nan) | self._heights(zones, seen)
            if records:
                values |= _waves(spectrum, values["hs"]) | _water(records)
            yield {
                "time": zones[0].record.time_ms,
                "zone": zones[0].record.zone,
                **values,
                **vars(combine_verdicts(zones)),
                "zones": len(records),
                "simulated": self.model.simulated or any(zone.record.simulated for zone in zones),
                "spectrum": spectrum.density(values["hs"]).astype("f4") if self.spectra else None,
            }

    def _heights(self, zones: list[JudgedZone], seen: int) -> dict[str, float]:
        estimates = [z.estimate for z in zones if z.estimate and not np.isnan(z.estimate.hs)]
        if not estimates:
            return {}
        mean = Estimate.mean(estimates)
        low, high = mean.interval(self.model.interval_width(self.per_zone, seen))
        return {"hs": mean.hs, "hs_low": low, "hs_high": high}


def _waves(spectrum: WaveSpectrum, hs: float) -> dict[str, float]:
    values = {"hmax": spectrum.hmax(hs), "tm02": spectrum.tm02(), "spread": spectrum.spread()}
    values["tp"], values["direction"] = spectrum.peak()
    for name, part in zip(("swell", "wind_sea"), spectrum.swell_and_wind_sea(hs), strict=True):
        values[f"{name}_hs"] = hs * part.share**0.5
        values[f"{name}_tp"], values[f"{name}_direction"] = part.peak()
    return values


def _water(records: Zones) -> dict[str, float]:
    values = {"depth": combine_depths([record.depth for record in records])}
    current = combine_currents([record.current for record in records])
    if current.uncertainty_m_s <= WORST_CURRENT_M_S:
        values["current_speed"], values["current_direction"] = current.speed_and_direction
    return values


def combine_verdicts(zones: Sequence[JudgedZone]) -> Verdict:
    """A recording is as good as the worst of the zones that it is made from."""
    used = [zone.verdict.quality for zone in zones if zone.usable]
    quality = max(used, default=FAIL)
    if 0 < len(used) < len(zones) / 2:  # what ruined most zones has probably touched the rest
        quality = SUSPECT
    if len({zone.verdict.reason for zone in zones}) == 1:
        return Verdict(quality, zones[0].verdict.reason)

    # What holds for all of several zones that are used is said once.
    reasons = [zone.verdict.reason.split("; ") for zone in zones]
    of_used = [each for each, zone in zip(reasons, zones, strict=True) if zone.usable]
    shared = [r for r in of_used[0] if all(r in each for each in of_used)] if len(used) > 1 else []
    own = ["; ".join(r for r in each if r not in shared) for each in reasons]
    named = [f"zone {z.record.zone}: {text}" for z, text in zip(zones, own, strict=True) if text]
    return Verdict(quality, "; ".join(filter(None, shared + named)))
