"""What training minimises, over crops that are new in each epoch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.internal_waves.crops import CREST, IGNORED, WAVE, Crop
from wavelens.internal_waves.decision import LIKELIEST_PIXELS
from wavelens.internal_waves.network import build_network
from wavelens.internal_waves.settings import Settings
from wavelens.training.devices import pick_device
from wavelens.training.loop import Callbacks, Epoch, adamw, fit
from wavelens.training.muon import Muon

PRESENCE_WEIGHT = 0.15


def segmentation_loss(logits: Tensor, label: Tensor, skeleton_weight: float) -> Tensor:
    """Cross-entropy, Dice over the batch, and the share of the centre lines that is missed.

    Dice ignores a batch with no wave, and counts a thin crest for little: hence the other two.
    """
    seen, wave, crest = (mask.float() for mask in (label != IGNORED, label >= WAVE, label == CREST))
    probability = logits.sigmoid() * seen
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, wave, seen)
    dice = (2 * (probability * wave).sum() + 1) / (probability.sum() + wave.sum() + 1)
    missed = ((1 - probability) * crest).sum() / (crest.sum() + 1)
    return 3 * cross_entropy + 1 - dice + skeleton_weight * missed


def presence_loss(logits: Tensor, label: Tensor) -> Tensor:
    """Whether a crop holds waves at all, judged by its likeliest pixels.

    The other losses hardly notice one short false crest, and a user does.
    """
    likeliest = logits.masked_fill(label == IGNORED, -20).flatten(1).topk(LIKELIEST_PIXELS).values
    wave_pixels = (label >= WAVE).flatten(1).sum(dim=1)
    present = wave_pixels >= 2 * LIKELIEST_PIXELS
    clear = present | (wave_pixels == 0)
    return functional.binary_cross_entropy_with_logits(
        likeliest.mean(dim=1), present.float(), clear.float()
    )


class Segmentation:
    """An epoch's crops follow from its number, so a resumed training meets the same ones.

    Where there are fewer than `crops_per_epoch`, each is used again in other orientations.
    """

    def __init__(
        self,
        crops_of: Callable[[int], Iterable[Crop]],
        error_after: Callable[[nn.Module, int], float],  # an epoch, by its number from 0
        settings: Settings,
        start: dict[str, Tensor] | None = None,
    ) -> None:
        self.crops_of, self.error_after = crops_of, error_after
        self.settings, self.start, self.device = settings, start, pick_device()

    def fit(self, callbacks: Callbacks) -> tuple[nn.Module, list[Epoch]]:
        build = partial(build_network, asdict(self.settings), self.start)
        recipe, optimiser = self.settings, Muon if self.settings.muon else adamw
        if self.start is not None:
            recipe = replace(recipe, learning_rate=recipe.learning_rate * recipe.fine_tuning_rate)
        return fit(build, self, recipe, self.device, callbacks, optimiser, self._draw)

    def __len__(self) -> int:
        return self.settings.epoch_crops(fine_tuning=self.start is not None)

    def _draw(self, epoch: int) -> None:
        self.epoch = epoch
        pairs = ((crop.contrast, crop.label) for crop in self.crops_of(epoch))
        self.contrast, self.label = (
            torch.from_numpy(np.stack(layer))[:, None].to(self.device)
            for layer in zip(*pairs, strict=True)
        )

    def batch(self, examples: Tensor) -> tuple[Tensor, ...]:
        chosen, orientation = examples % len(self.label), int(torch.randint(8, ()))
        contrast, label = (
            (layer[chosen].mT if orientation > 3 else layer[chosen]).rot90(orientation, (2, 3))
            for layer in (self.contrast, self.label)
        )
        gain = torch.empty(len(examples), 1, 1, 1, device=self.device).uniform_(0.9, 1.15)
        return (contrast * gain).contiguous(), label.contiguous()

    def validation_error(self, network: nn.Module) -> float:
        return self.error_after(network, self.epoch)

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        contrast, label = batch
        if self.start is not None:
            network.eval()  # its batch norms know many more seas than a project holds
        logits = network(contrast).float()
        loss = segmentation_loss(logits, label, self.settings.skeleton_weight)
        if self.settings.preset == "paper":
            return loss
        return loss + PRESENCE_WEIGHT * presence_loss(logits, label)
