"""Train the built-in SPT across stations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from wavelens.common.arrays import Array
from wavelens.common.progress import track
from wavelens.training.devices import pick_device
from wavelens.training.loop import Callbacks, Epoch, fit
from wavelens.training.muon import Muon
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.objective import EnsembleObjective
from wavelens.wave_height.pretraining.examples import Example
from wavelens.wave_height.settings import PRESETS, Settings
from wavelens.wave_height.tokens import ABSENT, Tokens

SETTINGS = replace(
    PRESETS["default"],
    members=1,
    epochs=8,
    batch_size=256,
    learning_rate=4e-3,
    weight_decay=0.5,
    dropout=0.05,
    token_noise=0.12,
    gradient_clip=1.0,
    cuda_graphs=False,
)
DEGREES_OF_FREEDOM = 6  # a few zones mislead badly, so errors are taken as Student's t


@dataclass(frozen=True)
class AcrossStations(EnsembleObjective):
    """The network also says how sure it is, so that faint seas do not drown out the clear ones."""

    def zone_losses(self, member: nn.Module, rows: Tensor, present: Tensor) -> Tensor:
        tokens = self.tokens
        points = tokens.draw(rows, self.settings.points)
        log_hs, error, _ = member(points, tokens.context[rows], tokens.log_unit[rows], present)
        squared = ((log_hs - self.hs[rows].log()) / error) ** 2
        tails = (DEGREES_OF_FREEDOM + 1) / 2 * torch.log1p(squared / DEGREES_OF_FREEDOM)
        losses: Tensor = error.log() + tails
        return losses

    def zone_heights(self, member: nn.Module, rows: Tensor) -> Tensor:
        assert isinstance(member, HeightNetwork)
        return member.heights(self.tokens, rows).log_hs.exp()

    def standard_errors(self, network: HeightNetwork) -> Array:
        """How many of its own standard errors the network misses each held-out zone by."""
        rows = self.tokens.rows[self.fold[self.tokens.rows[:, 0]] == 0]
        log_hs, error, _ = network.heights(self.tokens, rows)
        return ((log_hs - self.hs[rows[rows != ABSENT]].log()).abs() / error).cpu().numpy()


def objective_of(
    examples: Sequence[Example], held_out: Sequence[bool], settings: Settings
) -> AcrossStations:
    """The examples as tokens and heights, with the held-out ones as fold 0."""
    progress, device = track(examples, "Making tokens", len(examples)), pick_device()
    tokens = Tokens.joined([Tokens.of([e.zones], settings, e.antenna_height_m) for e in progress])
    counts = torch.tensor([len(example.zones) for example in examples])
    hs = torch.tensor([example.sea.hs for example in examples]).repeat_interleave(counts)
    fold = (~torch.tensor(held_out)).long().repeat_interleave(counts)
    return AcrossStations(tokens.to(device), hs.to(device), fold.to(device), settings)


def train_heights(
    objective: AcrossStations, callbacks: Callbacks
) -> tuple[HeightNetwork, list[Epoch]]:
    """Train the height network from scratch, with Muon."""
    settings = objective.settings

    def build() -> nn.Module:
        network = HeightNetwork.fitted_to(objective.tokens, objective.hs.log(), settings)
        return nn.ModuleList([network])

    members, history = fit(build, objective, settings, objective.hs.device, callbacks, Muon)
    (network,) = members.children()
    assert isinstance(network, HeightNetwork)
    return network, history
