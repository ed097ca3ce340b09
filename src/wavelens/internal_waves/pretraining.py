"""Rebuild the built-in model from a seed: python -m wavelens.internal_waves.pretraining."""

import argparse
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from wavelens.common.parallel import in_workers, usable_cores
from wavelens.internal_waves.builtin import FOLDER
from wavelens.internal_waves.crops import IGNORED, WAVE, Crop, simulated_crop
from wavelens.internal_waves.network import stored
from wavelens.internal_waves.objective import Segmentation
from wavelens.internal_waves.settings import Settings
from wavelens.models.storage import StoredModel
from wavelens.training.devices import pick_device
from wavelens.training.loop import NO_CALLBACKS, Callbacks, Epoch

VALIDATION_CROPS = 256
TRAINING, VALIDATION, FINISHING = 0, 1, 2  # streams of random numbers
PLAIN_EVERY = 5  # of the finishing scenes


@dataclass(frozen=True)
class Budget:
    epochs: int
    scenes_per_epoch: int
    uses: int  # of each scene
    batch_size: int


BUDGETS = {
    "cpu": Budget(epochs=30, scenes_per_epoch=1024, uses=2, batch_size=8),
    "cuda": Budget(epochs=40, scenes_per_epoch=4096, uses=8, batch_size=32),
}


class FreshScenes:
    """Workers simulate the next epoch's scenes while the network learns from these."""

    def __init__(self, settings: Settings, per_epoch: int) -> None:
        self.settings, self.per_epoch = settings, per_epoch
        self._stream: Iterator[Crop] | None = None

    def __call__(self, epoch: int) -> Iterator[Crop]:
        numbers = range(epoch * self.per_epoch, self.settings.epochs * self.per_epoch)
        self._stream = self._stream or _scenes(self.settings, TRAINING, numbers)
        return islice(self._stream, self.per_epoch)


def _scenes(settings: Settings, stream: int, numbers: range) -> Iterator[Crop]:
    return in_workers(partial(_scene, settings, stream), numbers, usable_cores(), batch=32)


def _scene(settings: Settings, stream: int, number: int) -> Crop:
    rng = np.random.default_rng([settings.seed, stream, number])
    if stream == FINISHING and number % PLAIN_EVERY == 0:
        return simulated_crop(rng, settings.crop_px, packets=1, plain=True)
    return simulated_crop(rng, settings.crop_px)


def _wave_error(crops: list[Crop], network: nn.Module, _epoch: int) -> float:
    """One minus the wave IoU."""
    contrast = torch.from_numpy(np.stack([crop.contrast for crop in crops]))[:, None]
    label = torch.from_numpy(np.stack([crop.label for crop in crops]))[:, None]
    batches = contrast.to(pick_device(), torch.float32).split(32)
    marked = torch.cat([network(batch) > 0 for batch in batches]).cpu() & (label != IGNORED)
    return float((marked ^ (label >= WAVE)).sum() / (marked | (label >= WAVE)).sum())


def pretrain(seed: int, budget: Budget, scratch: Path) -> StoredModel:
    """Train SMLA on fresh simulated scenes. A second call resumes from `scratch`."""
    settings = Settings(
        seed=seed,
        epochs=budget.epochs,
        crops_per_epoch=budget.scenes_per_epoch * budget.uses,
        batch_size=budget.batch_size,
        crop_px=256,
        learning_rate=3e-3,
        weight_decay=0.05,
        warmup_share=0.02,
        bfloat16=pick_device().type == "cuda",
        cuda_graphs=True,
    )
    held_out = list(_scenes(settings, VALIDATION, range(VALIDATION_CROPS)))
    scenes = FreshScenes(settings, budget.scenes_per_epoch)
    objective = Segmentation(scenes, partial(_wave_error, held_out), settings)

    def report(epoch: Epoch) -> None:
        print(f"Epoch {epoch.number}: wave IoU {1 - epoch.validation_error:.3f}", flush=True)

    checkpoint = scratch / f"smla-{seed}-{'-'.join(map(str, astuple(budget)))}.safetensors"
    network, _ = objective.fit(Callbacks(checkpoint, report))
    return finish(network.state_dict(), settings, budget)


def finish(weights: dict[str, Tensor], settings: Settings, budget: Budget) -> StoredModel:
    """One more epoch at a low rate, in which some scenes are plain.

    Without it, the network takes the boldest and cleanest crests for ridges on land.
    """
    last = replace(settings, epochs=1, fine_tuning_rate=0.1, warmup_share=0.1)
    scenes = list(_scenes(last, FINISHING, range(budget.scenes_per_epoch)))
    network, _ = Segmentation(lambda _: scenes, lambda *_: 0.0, last, weights).fit(NO_CALLBACKS)
    model = stored(network, settings)
    model.card.update(task="internal_waves", builtin=True, simulated=True)
    model.card["scenes"] = (budget.epochs + 1) * budget.scenes_per_epoch
    halved = {name: w.half() if w.ndim > 1 else w for name, w in model.weights.items()}
    return replace(model, weights=halved)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", choices=BUDGETS, default=pick_device().type)
    parser.add_argument("--epochs", type=int, help="instead of the budget's")
    parser.add_argument("--scratch", type=Path, default=Path("build/models"))
    parser.add_argument("--out", type=Path, default=FOLDER)
    options = parser.parse_args()
    chosen = BUDGETS[options.budget]
    chosen = replace(chosen, epochs=options.epochs or chosen.epochs)
    pretrain(options.seed, chosen, options.scratch).save(options.out)
