"""The one training loop."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor, nn

from wavelens.common.progress import track
from wavelens.errors import TrainingError
from wavelens.training.checkpoint import restore_checkpoint, save_checkpoint
from wavelens.training.devices import mixed_precision
from wavelens.training.profile import profile_step
from wavelens.training.recipe import Recipe
from wavelens.training.replay import CudaGraphs, Recorder, replayed

CHECKPOINT_INTERVAL_S = 5.0


class Objective(Protocol):
    """A task's examples, already on the device, and what to minimise over them."""

    def __len__(self) -> int:
        """The number of training examples in an epoch."""

    def batch(self, examples: Tensor) -> tuple[Tensor, ...]:
        """What `loss` needs of the examples with these indices, on the device."""

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        """Augment with torch's global generator. Under `cuda_graphs`, never read a tensor."""

    def validation_error(self, network: nn.Module) -> float:
        """The error on the validation examples; lower is better."""


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    validation_error: float


@dataclass(frozen=True)
class Callbacks:
    """What a training does beside its steps: saving, reporting, stopping and profiling."""

    checkpoint: Path | None = None  # resumed from, if it exists
    on_epoch: Callable[[Epoch], object] | None = None  # true stops early
    quiet: bool = False  # with no progress bar
    minutes: float | None = None  # to train for, whatever number of epochs that makes
    on_profile: Callable[[dict[str, float]], object] | None = None  # gets a step's, at the end


NO_CALLBACKS = Callbacks()


@dataclass
class Schedule:
    """How far a training has come: by its steps or, given `minutes`, by the clock."""

    steps: int
    minutes: float | None
    started_s: float | None = None

    def progress(self, step: int) -> float:
        """From 0 to 1."""
        if not self.minutes:
            return (step + 0.5) / self.steps
        self.started_s = self.started_s or time.monotonic()
        return (time.monotonic() - self.started_s) / (60 * self.minutes)

    @contextmanager
    def paused(self) -> Iterator[None]:
        paused_s = time.monotonic()
        yield
        if self.started_s:
            self.started_s += time.monotonic() - paused_s


def learning_rate(recipe: Recipe, progress: float) -> float:
    """A linear warm-up into a cosine decay; `progress` runs from 0 to 1."""
    if progress < recipe.warmup_share:
        return recipe.learning_rate * progress / recipe.warmup_share
    decayed = (progress - recipe.warmup_share) / (1 - recipe.warmup_share)
    span = recipe.learning_rate - recipe.final_learning_rate
    return recipe.final_learning_rate + span * (1 + math.cos(math.pi * decayed)) / 2


def adamw(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    """AdamW whose learning rate is a tensor, so that a CUDA graph follows the schedule."""
    weights = list(network.parameters())
    return torch.optim.AdamW(
        weights,
        torch.tensor(recipe.learning_rate, device=weights[0].device),
        weight_decay=recipe.weight_decay,
        fused=True,
        capturable=recipe.cuda_graphs and weights[0].is_cuda,
    )


def recorder_for(device: torch.device, recipe: Recipe) -> Recorder | None:
    return CudaGraphs() if recipe.cuda_graphs and device.type == "cuda" else None


def stepper(
    network: nn.Module,
    objective: Objective,
    optimiser: torch.optim.Optimizer,
    recipe: Recipe,
    total: Tensor,
) -> Callable[..., None]:
    """What takes one step on a batch, and adds its loss to `total`."""
    precision = mixed_precision(total.device, recipe.bfloat16)

    def step(*batch: Tensor) -> None:
        with precision:
            loss = objective.loss(network, batch)
        optimiser.zero_grad()
        loss.backward()
        if recipe.gradient_clip:
            nn.utils.clip_grad_norm_(network.parameters(), recipe.gradient_clip, foreach=True)
        optimiser.step()
        total.add_(loss.detach())

    recorder = recorder_for(total.device, recipe)
    return replayed(step, recorder) if recorder else step


def fit(
    build: Callable[[], nn.Module],
    objective: Objective,
    recipe: Recipe,
    device: torch.device,
    callbacks: Callbacks,
    optimise: Callable[[nn.Module, Recipe], torch.optim.Optimizer] = adamw,
    before_epoch: Callable[[int], None] | None = None,
) -> tuple[nn.Module, list[Epoch]]:
    """Build a network from the seed and train it. Returns it as of its last epoch."""
    torch.manual_seed(recipe.seed)
    network = build().to(device)
    optimiser = optimise(network, recipe)
    steps = math.ceil(len(objective) / recipe.batch_size)
    scores = (
        restore_checkpoint(callbacks.checkpoint, network, optimiser) if callbacks.checkpoint else []
    )
    if scores:
        print(f"Resuming after epoch {len(scores)}.", file=sys.stderr)
    total = torch.zeros((), device=device)
    take_step = stepper(network, objective, optimiser, recipe, total)
    schedule, saved = Schedule(recipe.epochs * steps, callbacks.minutes), time.monotonic()
    remaining = range(len(scores), sys.maxsize if callbacks.minutes else recipe.epochs)
    for epoch in remaining if callbacks.quiet else track(remaining, "Training", len(remaining)):
        if before_epoch:
            before_epoch(epoch)
        network.train()
        total.zero_()
        batches = torch.randperm(len(objective), device=device).split(recipe.batch_size)
        taken = 0
        while taken < steps and (progress := schedule.progress(epoch * steps + taken)) < 1:
            optimiser.param_groups[0]["lr"].fill_(learning_rate(recipe, progress))
            take_step(*objective.batch(batches[taken]))
            taken += 1
        if not taken:
            break

        # Read once an epoch: reading the loss makes the host wait for the device.
        mean_loss = total.item() / taken
        if not math.isfinite(mean_loss):
            raise TrainingError(
                f"Training stopped: the loss is {mean_loss} in epoch {epoch + 1}. "
                "Lower learning_rate in params.yaml."
            )
        network.eval()
        with torch.no_grad(), schedule.paused():
            scores.append([mean_loss, objective.validation_error(network)])
        if callbacks.checkpoint and time.monotonic() - saved >= CHECKPOINT_INTERVAL_S:
            save_checkpoint(callbacks.checkpoint, network, optimiser, scores)
            saved = time.monotonic()
        if callbacks.on_epoch and callbacks.on_epoch(Epoch(len(scores), *scores[-1])):
            break
    if callbacks.on_profile:
        callbacks.on_profile(profile_step(network, objective, recipe))
    return network.eval(), [Epoch(n, *pair) for n, pair in enumerate(scores, start=1)]
