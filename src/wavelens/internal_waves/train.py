"""Training SMLA on labelled scenes."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import pandas as pd
import torch
from torch import Tensor, nn

from wavelens.errors import TooLittleDataError
from wavelens.internal_waves.crops import CropSampler
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.detector import Detector
from wavelens.internal_waves.network import IGNORED, SEA, WAVE, build_network, segmentation_loss
from wavelens.internal_waves.patches import Patch, cut_patches
from wavelens.internal_waves.settings import ARCHITECTURE, Settings
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import SCALING
from wavelens.training.devices import pick_device
from wavelens.training.loop import UNWATCHED, Epoch, Watch, adamw, fit
from wavelens.training.muon import Muon

VALIDATION_CROPS = 256


class Segmentation:
    """The training loop's objective. Its examples are fresh random crops."""

    def __init__(self, scenes: pd.DataFrame, store: SceneStore, settings: Settings) -> None:
        def patches(split: str) -> list[Patch]:
            rows = scenes[scenes["split"] == split]
            examples = store.examples(rows, settings.pixel_size_m)
            return cut_patches(examples, len(scenes), settings)

        self.settings, self.device = settings, pick_device()
        self.sampler = CropSampler(patches("train"), settings)
        if not self.sampler.with_waves:
            raise TooLittleDataError(
                "No training scene has a wave in its mask. Add labelled scenes to data/raw/sar, "
                "or run `wavelens simulate sar`."
            )
        # With only a few scenes none may fall to validation. The error only draws a curve.
        held_out = patches("validation") or self.sampler.fine
        plain = replace(settings, look_alike_share=0, seed=0)
        self.validation = CropSampler(held_out, plain).batch(VALIDATION_CROPS)

    def __len__(self) -> int:
        return self.settings.crops_per_epoch

    def batch(self, examples: Tensor) -> tuple[Tensor, ...]:
        return tuple(part.to(self.device) for part in self.sampler.batch(len(examples)))

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        contrast, label = batch
        logits = network(contrast)
        false_alarms = (logits.detach().sigmoid() * (label == SEA)).square().sum(dim=(1, 2, 3))
        waves = (label >= WAVE).sum(dim=(1, 2, 3))
        count = int(self.settings.repeat_share * len(label))
        hardest = (false_alarms / (waves + 100)).topk(count).indices
        self.sampler.repeat_later(contrast[hardest], label[hardest])
        return segmentation_loss(logits, label, self.settings.skeleton_weight)

    def validation_error(self, network: nn.Module) -> float:
        """One minus the wave IoU."""
        contrast, label = self.validation
        batches = contrast.split(self.settings.batch_size)
        marked = torch.cat([network(batch.to(self.device)).cpu() > 0 for batch in batches])
        marked, wave = marked & (label != IGNORED), label >= WAVE
        return float((marked ^ wave).sum() / (marked | wave).sum().clamp(min=1))


def train(
    scenes: pd.DataFrame,
    store: SceneStore,
    settings: Settings,
    start: StoredModel | None,
    watch: Watch = UNWATCHED,
) -> tuple[StoredModel, list[Epoch]]:
    """Train on the index's "train" rows, from scratch or from `start`."""
    if start is not None:
        Detector.restore(start)  # refuses a model of another kind
        inherited = (*ARCHITECTURE, "pixel_size_m", "coarse_factor")
        settings = replace(settings, **{name: start.card["settings"][name] for name in inherited})
    objective = Segmentation(scenes, store, settings)
    weights = start.weights if start else None
    build = partial(build_network, asdict(settings), weights)
    network, history = fit(
        build, objective, settings, objective.device, watch, Muon if settings.muon else adamw
    )
    card = {"settings": asdict(settings), "scaling": SCALING, "pixel_size_m": settings.pixel_size_m}
    return StoredModel(card, network.state_dict()), history
