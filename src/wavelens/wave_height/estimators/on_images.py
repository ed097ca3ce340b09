"""The networks that take a zone's images, and not its points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.common.extras import require_extra
from wavelens.errors import WavelensError
from wavelens.models.image_rivals import SwhFormerOnImage, SwhFormerOnSpectrum, Vgg3d
from wavelens.radar.record import Record
from wavelens.training.devices import pick_device
from wavelens.training.loop import Callbacks, fit
from wavelens.wave_height.card import HeightCard
from wavelens.wave_height.estimates import Estimates
from wavelens.wave_height.estimators.base import Estimator, Fitted, TrainingSet
from wavelens.wave_height.records import Zones
from wavelens.wave_height.settings import Settings

NETWORKS = {"swhformer1": SwhFormerOnImage, "swhformer2": SwhFormerOnSpectrum, "3d-vgg": Vgg3d}
AT_ONCE = 4  # sequences, in prediction
MOST_FOR_SCALING = 64


class Scaled(nn.Module):
    """From grey levels to metres, about the means that training met."""

    grey: Tensor  # their mean and spread
    mean_hs: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.network = NETWORKS[settings.model](settings.shrink)
        self.register_buffer("grey", torch.ones(2))
        self.register_buffer("mean_hs", torch.zeros(()))

    def forward(self, images: Tensor) -> Tensor:
        standard = (images.float() - self.grey[0]) / self.grey[1]
        hs: Tensor = self.mean_hs + self.network(standard)[:, 0].float()
        return hs


def _stacked(records: Sequence[Record]) -> Tensor:
    """(B, time, y, x), cut to the shortest: a recording may have lost an end frame."""
    sequences = [record.image_array for record in records]
    frames = min(map(len, sequences))
    return torch.from_numpy(np.stack([images[:frames] for images in sequences]))


@torch.no_grad()
def _heights(network: nn.Module, records: Sequence[Record]) -> Tensor:
    device = next(network.parameters()).device
    batches = (records[first : first + AT_ONCE] for first in range(0, len(records), AT_ONCE))
    return torch.cat([network(_stacked(batch).to(device)) for batch in batches])


@dataclass(frozen=True)
class ImageObjective:
    records: list[Record]
    hs: Tensor
    learnt: list[int]
    held_out: list[int]

    def __len__(self) -> int:
        return len(self.learnt)

    def batch(self, examples: Tensor) -> tuple[Tensor, ...]:
        rows = [self.learnt[number] for number in examples.tolist()]
        return _stacked([self.records[row] for row in rows]).to(self.hs.device), self.hs[rows]

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        images, hs = batch
        return functional.huber_loss(network(images), hs)

    def validation_error(self, network: nn.Module) -> float:
        heights = _heights(network, [self.records[row] for row in self.held_out])
        return (heights - self.hs[self.held_out]).square().mean().sqrt().item()


@dataclass(frozen=True)
class OnImages(Estimator):
    network: nn.Module

    @classmethod
    def fit(cls, data: TrainingSet, callbacks: Callbacks) -> Fitted:
        settings, records = data.settings, [zone for zones in data.recordings for zone in zones]
        hs = torch.from_numpy(data.zone_hs).float().to(pick_device())
        sides = (np.flatnonzero(side).tolist() for side in (data.zone_fold, data.zone_fold == 0))
        some = _stacked(records[:: math.ceil(len(records) / MOST_FOR_SCALING)]).float()

        def build() -> nn.Module:
            scaled = Scaled(settings)
            scaled.grey, scaled.mean_hs = torch.stack([some.mean(), some.std()]), hs.mean()
            pretrained = settings.pretrained_backbone and settings.shrink == 1
            if pretrained and isinstance(scaled.network, SwhFormerOnImage):
                scaled.network.start_from(hub_weights(settings.backbone))
            return scaled

        network, history = fit(
            build, ImageObjective(records, hs, *sides), settings, hs.device, callbacks
        )
        estimator = cls(network.cpu())
        return Fitted(estimator, [estimator], history)

    @classmethod
    def restore(cls, card: HeightCard, weights: dict[str, Tensor]) -> Self:
        network = Scaled(card.settings)
        network.load_state_dict(weights)
        return cls(network.eval())

    def weights(self) -> dict[str, Tensor]:
        return self.network.state_dict()

    def estimate(self, recordings: Sequence[Zones]) -> Estimates:
        records = [zone for zones in recordings for zone in zones]
        return Estimates.of(_heights(self.network, records).numpy())


def hub_weights(repository: str) -> dict[str, Tensor]:
    """Download a model's safetensors weights from the Hugging Face hub."""
    require_extra("rivals", "A pretrained backbone")
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:
        raise WavelensError(
            f"The model hub gave no safetensors weights for {repository} "
            f"({type(error).__name__}). Name another backbone, or set pretrained_backbone to false."
        ) from error
