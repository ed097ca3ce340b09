"""Fit SPT to labelled records."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.models.storage import StoredModel
from wavelens.radar.extraction import Record
from wavelens.radar.formats.source import Station
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ExtractSettings
from wavelens.training.loop import UNWATCHED, Epoch, Watch, fit, pick_device
from wavelens.wave_height.model import WATCHED, watched_values
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import Tokens

VALIDATION_DRAWS = 2  # more would take as long as the epoch itself
LOG_HUBER_DELTA = 0.1  # errors beyond a tenth of the height count linearly


@dataclass(frozen=True)
class Examples:
    tokens: Tokens
    hs: Tensor


@dataclass(frozen=True)
class HeightObjective:
    training: Examples
    validation: Examples
    settings: Settings

    def __len__(self) -> int:
        return len(self.training.hs)

    def build(self) -> HeightNetwork:
        network = HeightNetwork(self.settings)
        if self.settings.standardise:
            network.mean, network.spread = self.training.tokens.moments()
            network.typical = network.target(self.training.hs).mean()
        return network

    def loss(self, network: nn.Module, examples: Tensor) -> Tensor:
        tokens, hs = self.training.tokens, self.training.hs[examples]
        luck = None
        if self.settings.sampled:
            luck = torch.rand(len(examples), tokens.amplitude.shape[1], device=examples.device)
        estimate = network(self._augmented(tokens.batch(examples, self.settings.points, luck)))
        if not self.settings.log_target:
            return functional.huber_loss(estimate, hs)  # equation 11
        # Weighting by height keeps the few storms from being traded for the many calms.
        errors = functional.smooth_l1_loss(
            estimate, hs.log(), reduction="none", beta=LOG_HUBER_DELTA
        )
        return (errors * hs).mean()

    def validation_error(self, network: nn.Module) -> float:
        assert isinstance(network, HeightNetwork)
        errors = network.heights(self.validation.tokens, VALIDATION_DRAWS) - self.validation.hs
        return errors.square().mean().sqrt().item()

    def _augmented(self, batch: Tensor) -> Tensor:
        settings = self.settings
        if settings.power_jitter and "power" in settings.features:
            power = batch[..., settings.point_features.index("power")]
            power *= 1 + settings.power_jitter * (2 * torch.rand_like(power[:, :1]) - 1)
        if settings.token_noise:
            batch += settings.token_noise * torch.randn_like(batch)
        return batch


def train(
    training: Sequence[Record],
    validation: Sequence[Record],
    settings: Settings,
    station: Station,
    extract: ExtractSettings,
    watch: Watch = UNWATCHED,
) -> tuple[StoredModel, list[Epoch]]:
    """Each record has its label under `hs`."""
    device = pick_device()

    def examples(records: Sequence[Record]) -> Examples:
        tokens = Tokens.of(records, settings, extract.points, station.site.depth_m)
        hs = torch.tensor([record["hs"] for record in records], dtype=torch.float32)
        return Examples(tokens.to(device), hs.to(device))

    objective = HeightObjective(examples(training), examples(validation), settings)
    network, history = fit(objective.build, objective, settings, device, watch)

    hs = [record["hs"] for record in training]
    watched = np.array([watched_values(record) for record in training])
    places = {(round(each["east_m"]), round(each["north_m"])): each for each in training}
    card = {
        "settings": asdict(settings),
        **asdict(station),
        "extract": asdict(extract),
        "grids": [asdict(Grid.of(record)) for record in places.values()],
        "hs_range": [min(hs), max(hs)],
        "hs_mean": float(np.mean(hs)),
        "watched_ranges": {
            name: [values.min(), values.max()]
            for name, values in zip(WATCHED, watched.T, strict=True)
        },
    }
    return StoredModel(card, network.state_dict()), history
