"""Training, inference and batched extraction against plain eager PyTorch, on a GPU if there is one.

It needs only PyTorch, numpy, scipy and pandas, and makes its own data. Each fast path is first
checked against the plain one, so this is also the test of the GPU.
"""

import copy
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.timing import compare, side_by_side
from wavelens.internal_waves import settings as scenes
from wavelens.internal_waves.network import build_network, for_inference
from wavelens.internal_waves.objective import segmentation_loss
from wavelens.radar.extraction import extract, extract_points
from wavelens.radar.formats.source import Station
from wavelens.radar.gpu import batched_points
from wavelens.radar.settings import ExtractSettings, RadarSettings, Site
from wavelens.radar.simulator.climate import SeaState
from wavelens.radar.simulator.recording import Recording
from wavelens.training import devices, loop
from wavelens.training.replay import WARM_UP_STEPS
from wavelens.wave_height.estimators.plain_spt import PlainObjective, joined
from wavelens.wave_height.records import Labelled
from wavelens.wave_height.settings import PRESETS
from wavelens.wave_height.tokens import Tokens
from wavelens.wave_height.train import train, training_set

DEVICE = devices.pick_device()
ON_GPU = DEVICE.type == "cuda"
PAPER = PRESETS["paper"]
STATION = Station(Site(), RadarSettings())


def finished(work: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        work()
        if ON_GPU:
            torch.cuda.synchronize()

    return run


def simulated(count: int):
    for n, hs in enumerate(np.linspace(1, 5, count)):
        sea = SeaState(hs=hs, tp=5 + hs, direction=40.0 * n)
        yield hs, Recording(np.datetime64(n, "h"), sea, STATION, (n,)).sequence(1 + n % 3)


def paper_labels():
    """The paper's 1,080 training sequences and 240 held out; a few simulated ones, repeated."""
    few = [([extract(sequence, ExtractSettings(), 39)], hs) for hs, sequence in simulated(24)]
    return [
        Labelled(*few[n % len(few)], n, "train" if n < 1080 else "validation") for n in range(1320)
    ]


def paper_sized(settings):
    data = training_set(paper_labels(), settings, 50)
    return PlainObjective.of(data, Tokens.of(data.recordings, settings, 50))


def explicit_attention(q, k, v):
    return (q @ k.mT / q.shape[-1] ** 0.5).softmax(dim=-1) @ v


def spt() -> None:
    objective, total = paper_sized(PAPER), torch.zeros((), device=DEVICE)
    network, rows = objective.build(), objective.examples[0]
    plain, steps = copy.deepcopy(network[0]), 33 if ON_GPU else 1
    tokens = joined(objective.tokens.points[rows], objective.tokens.context[rows])
    explicit = patch.object(functional, "scaled_dot_product_attention", explicit_attention)
    with torch.no_grad():
        with explicit:
            expected = plain.eval()(tokens[:8])
        with devices.mixed_precision(DEVICE, PAPER.bfloat16):
            torch.testing.assert_close(plain(tokens[:8]).float(), expected, atol=0.03, rtol=0.03)

    used = slice(steps * PAPER.batch_size)
    data = TensorDataset(tokens[used].cpu(), objective.hs[rows[used]].cpu())
    optimiser = torch.optim.AdamW(plain.train().parameters(), PAPER.learning_rate)

    def plain_steps() -> None:
        with explicit:
            for batch, hs in DataLoader(data, PAPER.batch_size, shuffle=True):
                loss = functional.huber_loss(plain(batch.to(DEVICE)), hs.to(DEVICE))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                loss.item()

    step = loop.stepper(network, objective, loop.adamw(network, PAPER), PAPER, total)

    def our_steps() -> None:
        for examples in torch.randperm(len(data), device=DEVICE).split(PAPER.batch_size):
            step(*objective.batch(examples))

    seconds = side_by_side(finished(plain_steps), finished(our_steps))
    compare("SPT, paper preset: a step", *np.divide(seconds, steps))
    if ON_GPU:
        whole_job(objective)


def default_spt() -> None:
    """From scratch, because the built-in weights need libraries that a bare machine lacks."""
    settings = replace(PRESETS["default"], pretrain_below=0, epochs=20 if ON_GPU else 2)
    labelled = paper_labels()[:: 1 if ON_GPU else 10]

    def fit(graphs: bool) -> tuple[float, float]:
        started = time.perf_counter()
        _, history = train(
            labelled, replace(settings, cuda_graphs=graphs), STATION, ExtractSettings()
        )
        return history[-1].validation_error, time.perf_counter() - started

    (eager, eager_s), (graphed, graphed_s) = fit(False), fit(True)
    np.testing.assert_allclose(graphed, eager, rtol=0.3, atol=0.02)
    if ON_GPU:
        compare("SPT, default preset: a training, without CUDA graphs and with", eager_s, graphed_s)


def whole_job(objective) -> None:
    def fit(settings):
        started = time.perf_counter()
        _, history = loop.fit(objective.build, objective, settings, DEVICE, loop.NO_CALLBACKS)
        return history[-1].loss, time.perf_counter() - started

    eager, graphed = (fit(replace(PAPER, epochs=10, cuda_graphs=on))[0] for on in (False, True))
    np.testing.assert_allclose(graphed, eager, rtol=0.3, atol=0.02)
    print(f"SPT, paper preset: 1,080 sequences for 300 epochs in {fit(PAPER)[1]:.1f} s")


@dataclass
class Crops:
    skeleton_weight: float

    def loss(self, network, batch):
        return segmentation_loss(network(batch[0]).float(), batch[1], self.skeleton_weight)


def smla(preset: str) -> None:
    settings = scenes.PRESETS[preset]
    count = settings.batch_size if ON_GPU or preset == "default" else 8
    images = torch.randn(count, 1, settings.crop_px, settings.crop_px, device=DEVICE)
    batch, tiles = (images, (images > 2).to(torch.int8)), torch.randn(4, 1, 256, 256, device=DEVICE)
    network, objective = build_network(asdict(settings)).to(DEVICE), Crops(settings.skeleton_weight)
    plain = copy.deepcopy(network).to(memory_format=torch.contiguous_format)
    plain.serialize.layout = torch.contiguous_format
    optimiser = torch.optim.AdamW(plain.parameters(), settings.learning_rate)

    def plain_step() -> None:
        loss = objective.loss(plain, batch)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        loss.item()

    total = torch.zeros((), device=DEVICE)
    step = loop.stepper(network, objective, loop.adamw(network, settings), settings, total)
    for _ in range(WARM_UP_STEPS + 1):
        step(*batch)
    seconds = side_by_side(finished(plain_step), finished(lambda: step(*batch)))
    compare(f"SMLA, {preset} preset: a step of {count}", *seconds)

    plain.load_state_dict(network.state_dict())
    fast = for_inference(network)
    with torch.no_grad():
        torch.testing.assert_close(
            fast(tiles).sigmoid(), plain.eval()(tiles).sigmoid(), atol=0.05, rtol=0
        )
        seconds = side_by_side(finished(lambda: plain(tiles)), finished(lambda: fast(tiles)))
    compare(f"SMLA, {preset} preset: inference on 4 tiles", *seconds)


def extraction() -> None:
    sequences, settings = [sequence for _, sequence in simulated(16)], ExtractSettings()
    sequences *= 16 if ON_GPU else 1

    def one_by_one():
        return [extract_points(sequence, settings).points for sequence in sequences]

    def batched():
        return [record.points for record in batched_points(sequences, settings, DEVICE)]

    np.testing.assert_allclose(
        np.array(batched())[..., 3], np.array(one_by_one())[..., 3], rtol=1e-3
    )
    if ON_GPU:
        compare("Points: one CPU core against batches", *side_by_side(one_by_one, batched))


def main(_options: Namespace) -> None:
    print(torch.cuda.get_device_name() if ON_GPU else f"CPU, {torch.get_num_threads()} threads")
    spt()
    default_spt()
    for preset in scenes.PRESETS:
        smla(preset)
    extraction()
