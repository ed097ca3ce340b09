"""Train the built-in network for the directional spectrum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from wavelens.common.arrays import Array
from wavelens.radar.shell import DIRECTIONS_DEG, FREQUENCIES_HZ, FREQUENCY_STEP, SHAPE
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.surface import Surface, variance_shares
from wavelens.training.loop import Callbacks, Epoch, fit
from wavelens.training.muon import Muon
from wavelens.training.recipe import Recipe
from wavelens.wave_height.pretraining.examples import Example
from wavelens.wave_height.spectrum_network import ImageSpectra, SpectrumNetwork

RECIPE = Recipe(
    epochs=7,
    batch_size=48,
    learning_rate=8e-3,
    weight_decay=0.02,
    warmup_share=0.03,
    gradient_clip=1.0,
)
PROBES = 3  # along each side of a bin


def true_shares(sea: SeaState, surface: Surface) -> Array:
    """(frequency, direction) of a simulated sea's variance."""
    steps = (np.arange(PROBES) + 0.5) / PROBES - 0.5
    omega = 2 * np.pi * np.outer(FREQUENCIES_HZ, np.exp(steps * FREQUENCY_STEP)).reshape(-1, 1)
    heading = np.radians(DIRECTIONS_DEG[:, None] + steps * 360 / SHAPE[1] + 180).ravel()
    probed = variance_shares(sea, surface, omega, heading, bin_size=omega)
    shares: Array = probed.reshape(SHAPE[0], PROBES, SHAPE[1], PROBES).sum(axis=(1, 3))
    return shares


@dataclass(frozen=True)
class SpectrumObjective:
    """Cross-entropy between the true and the estimated shares of the variance."""

    spectra: ImageSpectra
    truth: Tensor  # (recording, frequency, direction)
    learnt: Tensor  # the numbers of recordings
    held_out: Tensor

    def __len__(self) -> int:
        return len(self.learnt)

    def batch(self, examples: Tensor) -> tuple[Tensor, ...]:
        return (self.learnt[examples],)

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        truth, estimate = self.truth[batch[0]], network(self.spectra, self.spectra.rows[batch[0]])
        # The periods rest on the spectrum over frequency alone, so that counts again.
        return _divergence(truth, estimate) + _divergence(truth.sum(dim=2), estimate.logsumexp(2))

    def validation_error(self, network: nn.Module) -> float:
        return float(np.mean([self.loss(network, [each]) for each in self.held_out.split(256)]))


def _divergence(truth: Tensor, log_estimate: Tensor) -> Tensor:
    return nn.functional.kl_div(log_estimate, truth, reduction="batchmean")


def train_spectra(
    examples: Sequence[Example], held_out: Sequence[bool], recipe: Recipe, callbacks: Callbacks
) -> tuple[SpectrumNetwork, list[Epoch]]:
    """Train the spectrum network from scratch, against the simulated seas' own spectra."""
    spectra = ImageSpectra.of([example.zones for example in examples])
    truth = np.array(
        [true_shares(example.sea, example.imaging.surface) for example in examples], "f4"
    )
    truth[truth < 1e-12] = 0  # subnormal numbers are slow
    sides = (torch.from_numpy(np.flatnonzero(np.equal(held_out, side))) for side in (False, True))
    objective = SpectrumObjective(spectra, torch.from_numpy(truth), *sides)

    def build() -> nn.Module:
        network = SpectrumNetwork()
        network.scale_traits.fit(spectra.traits)
        return network

    network, history = fit(build, objective, recipe, torch.device("cpu"), callbacks, Muon)
    assert isinstance(network, SpectrumNetwork)
    return network, history
