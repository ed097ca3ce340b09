"""What the training loop needs of labelled recordings, for an ensemble of any SPT."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import torch
from torch import Tensor, nn

from wavelens.common.arrays import Array
from wavelens.training.devices import pick_device
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import ABSENT, Tokens

if TYPE_CHECKING:
    from wavelens.wave_height.estimators.base import TrainingSet

ZONE_DROPOUT = 0.15


@dataclass(frozen=True)
class EnsembleObjective(ABC):
    """Trains a list of networks. Member m never learns fold m, so its errors there are honest."""

    tokens: Tokens
    hs: Tensor  # by sequence, as is `fold`
    fold: Tensor
    settings: Settings

    @classmethod
    def of(cls, data: "TrainingSet", tokens: Tokens, *by_sequence: Array) -> Self:
        """Put a training set on the best device. `by_sequence` fills a subclass's own fields."""
        device = pick_device()
        hs, *more = (torch.from_numpy(a).float().to(device) for a in (data.zone_hs, *by_sequence))
        fold = torch.from_numpy(data.zone_fold).to(device)
        return cls(tokens.to(device), hs, fold, data.settings, *more)

    @abstractmethod
    def zone_losses(self, member: nn.Module, rows: Tensor, present: Tensor) -> Tensor:
        """(B, Z), for these rows of the tokens."""

    @abstractmethod
    def zone_heights(self, member: nn.Module, rows: Tensor) -> Tensor:
        """A member's heights in metres, of the sequences in these rows, end to end."""

    @cached_property
    def examples(self) -> Tensor:
        """(member, example, zone). A member with fewer examples than the others repeats some."""
        rows = self.tokens.rows
        learnt = [rows[self.fold[rows[:, 0]] != member] for member in range(self.settings.members)]
        turns = torch.arange(max(map(len, learnt)), device=rows.device)
        return torch.stack([each[turns % len(each)] for each in learnt])

    def __len__(self) -> int:
        return self.examples.shape[1]

    def batch(self, examples: Tensor) -> tuple[Tensor, ...]:
        return (self.examples[:, examples],)

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        losses = []
        for member, rows in zip(network.children(), batch[0], strict=True):
            present = rows != ABSENT
            if self.settings.across_zones:
                kept = torch.rand(rows.shape, device=rows.device) * present
                present = (kept > ZONE_DROPOUT) | (kept == kept.amax(dim=1, keepdim=True))
            losses.append((self.zone_losses(member, rows, present) * present).sum() / present.sum())
        return torch.stack(losses).mean()

    def held_out(self, network: nn.Module) -> Tensor:
        """Each sequence's height from the member that left it out, or NaN where none did."""
        heights, recordings = torch.full_like(self.hs, torch.nan), self.tokens.rows
        for number, member in enumerate(network.children()):
            if len(rows := recordings[self.fold[recordings[:, 0]] == number]):
                heights[rows[rows != ABSENT]] = self.zone_heights(member, rows)
        return heights

    def validation_error(self, network: nn.Module) -> float:
        return (self.held_out(network) - self.hs).square().nanmean().sqrt().item()
