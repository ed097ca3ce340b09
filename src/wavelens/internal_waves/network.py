"""SMLA as this task trains and runs it."""

import copy
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from wavelens.internal_waves.settings import ARCHITECTURE
from wavelens.models.smla import SMLA
from wavelens.training.devices import has_bfloat16

IGNORED, SEA, WAVE, CREST = -1, 0, 1, 2  # a label's values; CREST is a wave's centre line


def build_network(settings: dict[str, Any], weights: dict[str, Tensor] | None = None) -> nn.Module:
    network: nn.Module = SMLA(**{name: settings[name] for name in ARCHITECTURE})
    if weights is not None:
        network.load_state_dict(weights)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def for_inference(network: nn.Module) -> Callable[[Tensor], Tensor]:
    """With each batch norm folded into the convolution before it, and bfloat16 where native."""
    network = copy.deepcopy(network).eval().requires_grad_(False)
    for layers in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for place, (first, second) in enumerate(pairwise(list(layers))):
            if isinstance(first, nn.Conv2d) and isinstance(second, nn.BatchNorm2d):
                layers[place], layers[place + 1] = fuse_conv_bn_eval(first, second), nn.Identity()
    device = next(network.parameters()).device
    kind = torch.bfloat16 if has_bfloat16(device) else torch.float32
    network.to(kind)

    def logits(tiles: Tensor) -> Tensor:
        result: Tensor = network(tiles.to(device, kind)).float()
        return result

    return logits


def segmentation_loss(logits: Tensor, label: Tensor, skeleton_weight: float) -> Tensor:
    """Cross-entropy, Dice over the batch, and the share of the centre lines that is missed.

    Dice ignores a batch with no wave, and counts a thin crest for little: hence the other two.
    """
    logits = logits.float()
    seen, wave, crest = (mask.float() for mask in (label != IGNORED, label >= WAVE, label == CREST))
    probability = logits.sigmoid() * seen
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, wave, seen)
    dice = (2 * (probability * wave).sum() + 1) / (probability.sum() + wave.sum() + 1)
    missed = ((1 - probability) * crest).sum() / (crest.sum() + 1)
    return 3 * cross_entropy + 1 - dice + skeleton_weight * missed
