"""Where the time of one training step goes, as in Table II of SPT's paper."""

import copy
import statistics
import time
from typing import TYPE_CHECKING

import torch
from torch import nn

from wavelens.training.devices import mixed_precision
from wavelens.training.recipe import Recipe

if TYPE_CHECKING:
    from wavelens.training.loop import Objective

ROUNDS = 3


def profile_step(network: nn.Module, objective: "Objective", recipe: Recipe) -> dict[str, float]:
    """Milliseconds to load a batch, and to run it forward and backward; on a GPU, its memory."""
    network = copy.deepcopy(network).train()
    device = next(network.parameters()).device
    examples = torch.arange(min(recipe.batch_size, len(objective)), device=device)

    def now_ms() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize()
        return 1000 * time.perf_counter()

    def times_ms() -> tuple[float, float, float]:
        started = now_ms()
        batch, loaded = objective.batch(examples), now_ms()
        with mixed_precision(device, recipe.bfloat16):
            loss, ran = objective.loss(network, batch), now_ms()
        loss.backward()
        return loaded - started, ran - loaded, now_ms() - ran

    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    medians = map(statistics.median, zip(*(times_ms() for _ in range(ROUNDS)), strict=True))
    profile = dict(zip(("load_ms", "forward_ms", "backward_ms"), medians, strict=True))
    if device.type == "cuda":
        profile["gpu_memory_gb"] = torch.cuda.max_memory_allocated() / 1e9
    return profile
