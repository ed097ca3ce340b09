"""SMLA as this task trains and runs it."""

import copy
from collections.abc import Callable
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import torch
from scipy.special import logit
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from wavelens.common.extras import require_extra
from wavelens.errors import WavelensError
from wavelens.internal_waves.settings import ARCHITECTURE, DECODERS, Settings
from wavelens.models.mtu2net import MTU2Net
from wavelens.models.own import own_network
from wavelens.models.ridge import RidgeFilter
from wavelens.models.smla import SMLA, WAVE_PRIOR
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import SCALING
from wavelens.training.devices import has_bfloat16


def build_network(settings: dict[str, Any], weights: dict[str, Tensor] | None = None) -> nn.Module:
    network = _untrained(settings, pretrained=weights is None)
    if weights is not None:
        network.load_state_dict(weights)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def _untrained(settings: dict[str, Any], pretrained: bool) -> nn.Module:
    match model := settings.get("model", "smla"):
        case "smla":
            return SMLA(**{name: settings[name] for name in ARCHITECTURE})
        case "ridge":
            return RidgeFilter()
        case "mtu2net":
            return MTU2Net(settings["shrink"])
    if model in DECODERS:
        return _decoder(model, settings["backbone"], pretrained and settings["pretrained_backbone"])
    own: nn.Module = own_network(model)
    return own


def _decoder(model: str, backbone: str, pretrained: bool) -> nn.Module:
    require_extra("rivals", f"The model {model}")
    try:
        import segmentation_models_pytorch as smp

        # Its backbones from timm come as safetensors. Its own fall back on pickles.
        network: nn.Module = getattr(smp, DECODERS[model])(
            f"tu-{backbone}", encoder_weights="imagenet" if pretrained else None, in_channels=1
        )
    except Exception as error:
        raise WavelensError(
            f"{model} over {backbone} cannot be built ({type(error).__name__}: {error}). It needs "
            "a torchvision that fits PyTorch and, unless pretrained_backbone is false, the hub."
        ) from error
    nn.init.constant_(network.get_parameter("segmentation_head.0.bias"), logit(WAVE_PRIOR))
    return network


def stored(network: nn.Module, settings: Settings) -> StoredModel:
    card = {"settings": asdict(settings), "scaling": SCALING, "pixel_size_m": settings.pixel_size_m}
    return StoredModel(card, network.state_dict())


def for_inference(network: nn.Module) -> Callable[[Tensor], Tensor]:
    """A faster copy of a network, as a function from tiles to logits.

    Each batch norm is folded into the convolution before it, and bfloat16 is used where native.
    """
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
