"""A model beside a U-Net from segmentation-models-pytorch that is trained for as long.

    python -m benchmarks.unet train RAW_SAR UNET_FOLDER SECONDS
    python -m benchmarks.unet compare RAW_SAR UNET_FOLDER MODEL_FOLDER

It needs an environment of its own (docs/benchmarks.md). The U-Net has a ResNet-18 encoder
and no pretraining, and gets the same crops, loss, tiling and coarse pass. It is trained with
AdamW, because Muon's steps would take most of its time.
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import segmentation_models_pytorch as smp
import torch

from wavelens.cache import Cache
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.detector import Detector, wave_mask
from wavelens.internal_waves.metrics import count_pixels, scores
from wavelens.internal_waves.network import for_inference
from wavelens.internal_waves.settings import Settings
from wavelens.internal_waves.train import Segmentation
from wavelens.models.smla import WAVE_PRIOR
from wavelens.models.storage import StoredModel
from wavelens.training.loop import adamw, learning_rate


def build_unet():
    unet = smp.Unet("resnet18", encoder_weights=None, in_channels=1)
    unet.segmentation_head[0].bias.data.fill_(torch.tensor(WAVE_PRIOR).logit())
    return unet.to(memory_format=torch.channels_last)


def indexed(raw_sar):
    store = SceneStore(raw_sar, raw_sar.with_name("shards"))
    return store.update(Settings().pixel_size_m, Cache())[0], store


def train(raw_sar, unet_folder, seconds):
    """The schedule runs on the clock, so that the U-Net gets its time to the second."""
    settings = Settings(learning_rate=1e-3, batch_size=10)
    objective = Segmentation(*indexed(raw_sar), settings)
    torch.manual_seed(settings.seed)
    unet = build_unet()
    optimiser, start, steps = adamw(unet, settings), time.perf_counter(), 0
    while (progress := (time.perf_counter() - start) / float(seconds)) < 1:
        optimiser.param_groups[0]["lr"].fill_(learning_rate(settings, progress))
        optimiser.zero_grad()
        objective.loss(unet, objective.batch(torch.arange(settings.batch_size))).backward()
        torch.nn.utils.clip_grad_norm_(unet.parameters(), settings.gradient_clip)
        optimiser.step()
        steps += 1
    print(f"The U-Net took {steps} steps in {seconds} s")
    StoredModel({}, unet.state_dict()).save(unet_folder)


def report(name, detector, examples):
    counts, seconds = Counter(), 0.0
    for example in examples:
        start = time.perf_counter()
        probability = detector.probability(example.contrast)
        seconds += time.perf_counter() - start
        counts += count_pixels(wave_mask(probability), example.waves, np.isfinite(example.contrast))
    result, pixels = scores(counts), sum(example.waves.size for example in examples)
    print(
        f"{name}: wave IoU {result['wave_iou']:.3f}, false alarms "
        f"{result['false_alarm_share']:.3%}, {pixels / seconds / 1e6:.2f} million pixels a second"
    )


def compare(raw_sar, unet_folder, model_folder):
    smla, (scenes, store) = Detector.restore(StoredModel.load(Path(model_folder))), indexed(raw_sar)
    unet = build_unet().eval()
    unet.load_state_dict(StoredModel.load(unet_folder).weights)
    test = list(store.examples(scenes[scenes["split"] == "test"], smla.pixel_size_m))
    report("SMLA", smla, test)
    report("U-Net", replace(smla, network=for_inference(unet)), test)


if __name__ == "__main__":
    command = {"train": train, "compare": compare}[sys.argv[1]]
    command(Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
