"""A station's own wave-height model: its estimator, and what it was trained for."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from wavelens.common.arrays import Array
from wavelens.errors import WavelensError
from wavelens.models.storage import FORMAT_VERSION, StoredModel, typed_card
from wavelens.radar.formats.source import Station
from wavelens.radar.record import Header, Record
from wavelens.radar.settings import ExtractSettings, ImageExtractSettings, RadarSettings
from wavelens.radar.waves import classical_shares
from wavelens.wave_height import version1
from wavelens.wave_height.builtin import load_builtin
from wavelens.wave_height.card import HeightCard
from wavelens.wave_height.estimates import Estimate, Estimates
from wavelens.wave_height.estimators import estimator_for
from wavelens.wave_height.estimators.base import Estimator
from wavelens.wave_height.familiarity import FAMILIAR_MARGIN, UNFAMILIAR, unfamiliar_traits
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings

HIGHER = "the sea may be higher"
NOTABLE_FALLBACK = 0.4
NEW_GRID_WIDTH = 0.15  # of log height, which the interval gains on a grid that is new to the model


def extraction_for(settings: Settings, extract: ExtractSettings) -> ExtractSettings:
    return ImageExtractSettings(**vars(extract)) if settings.takes_images else extract


@dataclass(frozen=True)
class HeightModel:
    card: HeightCard
    estimator: Estimator
    format_version: int = FORMAT_VERSION

    @classmethod
    def of(cls, stored: StoredModel, **site: float) -> Self:
        """Restore a stored model. `site` overrides its antenna's height or its depth, in metres."""
        if stored.card["task"] != "wave_height":
            raise WavelensError(f"That model is for {stored.card['task']}, not wave_height.")
        old = stored.format_version == 1
        card = version1.migrated_card(stored) if old else typed_card(stored.card, HeightCard)
        estimator = version1.estimator_of(stored) if old else estimator_for(card.settings)
        height_m = site.get("antenna_height_m", card.antenna_height_m)
        card = replace(card, site=replace(card.site, **site), antenna_height_m=height_m)
        return cls(card, estimator.restore(card, stored.weights), stored.format_version)

    def stored(self) -> StoredModel:
        return StoredModel(asdict(self.card), self.estimator.weights())

    @property
    def simulated(self) -> bool:
        return self.card.simulated

    def input_settings(self, radar: RadarSettings) -> tuple[Station, ExtractSettings]:
        """How to read today's zones for it: an older model is owed its own depth and extraction."""
        return Station(self.card.site, radar), extraction_for(self.card.settings, self.card.extract)

    def refusal(self, record: Header) -> str:
        """Why it cannot take a sequence, if it cannot. With the built-in model it takes any."""
        if self.card.settings.takes_images and isinstance(record, Record) and not record.images:
            return "the model takes its images, which were not kept"
        if self.card.builtin_settings or self._knows_grid(record):
            return ""
        return f"its grid is {record.grid}, but the model was trained for {self.card.grids[0]}"

    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        estimates = self.estimator.estimate(recordings)
        new_grid = np.array([not self._knows_grid(zone) for zones in recordings for zone in zones])
        widths = np.hypot(estimates.fallback_width, NEW_GRID_WIDTH * new_grid)
        return replace(estimates, fallback_width=widths)

    def interval_width(self, per_zone: bool, zones: int) -> float:
        """The half-width in log height, of a zone or a recording, when so many zones were seen."""
        widths = self.card.interval_widths
        return (widths.zone if per_zone else widths.recording)[:zones][-1]

    def wave_shares(self, recordings: Sequence[Zones]) -> Array:
        if self.format_version == 1:
            return np.array([classical_shares(zones) for zones in recordings])
        return load_builtin().wave_shares(recordings)

    def doubts(self, record: Record, estimate: Estimate) -> list[str]:
        """The ways in which a sequence lies outside what the model was trained on."""
        card, doubts = self.card, []
        if card.simulated and not record.simulated:
            doubts.append("the model was trained on simulated data")
        if not any(grid.is_near(record.grid.east_m, record.grid.north_m) for grid in card.grids):
            doubts.append("the model was not trained on a zone in this place")
        if not self._knows_grid(record):
            doubts.append(f"{UNFAMILIAR} in its grid, which was {card.grids[0]}")
        lowest, highest = card.hs_range
        if estimate.hs > highest * (1 - FAMILIAR_MARGIN / 2):
            doubts.append(f"{HIGHER}: training went up to {highest:.1f} m")
        elif estimate.hs < lowest * (1 - FAMILIAR_MARGIN):
            doubts.append(f"the sea may be lower: training went down to {lowest:.1f} m")
        if traits := unfamiliar_traits(record, card.watched_ranges):
            doubts.append(f"{UNFAMILIAR} in {', '.join(traits)}")
        if estimate.fallback_share > NOTABLE_FALLBACK:
            doubts.append(f"{UNFAMILIAR} in its images, so the height is partly uncalibrated")
        return doubts

    def _knows_grid(self, record: Header) -> bool:
        return any(record.grid.samples_like(grid) for grid in self.card.grids)
