"""SMLA as this task trains and runs it."""

import copy
from collections.abc import Callable
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from wavelens.internal_waves.settings import ARCHITECTURE, Settings
from wavelens.models.smla import SMLA
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import SCALING
from wavelens.training.devices import has_bfloat16


def build_network(settings: dict[str, Any], weights: dict[str, Tensor] | None = None) -> nn.Module:
    network: nn.Module = SMLA(**{name: settings[name] for name in ARCHITECTURE})
    if weights is not None:
        network.load_state_dict(weights)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def stored(network: nn.Module, settings: Settings) -> StoredModel:
    card = {"settings": asdict(settings), "scaling": SCALING, "pixel_size_m": settings.pixel_size_m}
    return StoredModel(card, network.state_dict())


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
