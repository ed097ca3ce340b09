"""The model that comes in the package, pretrained across simulated stations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Self

from wavelens.common.arrays import Array
from wavelens.models.storage import StoredModel, part, prefixed, typed_card
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.spectrum_network import ImageSpectra, SpectrumNetwork

FOLDER = Path(__file__).parent


@dataclass(frozen=True, kw_only=True)
class BuiltinCard:
    task: str = "wave_height"
    builtin: bool = True
    simulated: bool = True
    settings: Settings
    seed: int
    stations: int


@dataclass(frozen=True)
class Builtin:
    card: BuiltinCard
    heights: HeightNetwork
    spectra: SpectrumNetwork

    @classmethod
    def of(cls, stored: StoredModel) -> Self:
        card, spectra = typed_card(stored.card, BuiltinCard), SpectrumNetwork().eval()
        spectra.load_state_dict(part("spectra", stored.weights))
        heights = HeightNetwork.restore(card.settings, part("heights", stored.weights))
        return cls(card, heights, spectra)

    def stored(self) -> StoredModel:
        weights = prefixed("heights", self.heights.state_dict())
        return StoredModel(
            asdict(self.card), weights | prefixed("spectra", self.spectra.state_dict())
        )

    def wave_shares(self, recordings: Sequence[Zones]) -> Array:
        """(recording, frequency, direction) shares of the variance."""
        return self.spectra.shares(ImageSpectra.of(recordings))


@cache
def load_builtin() -> Builtin:
    return Builtin.of(StoredModel.load(FOLDER))
