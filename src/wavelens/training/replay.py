"""Training steps as CUDA graphs: a small network otherwise waits on Python, kernel by kernel."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

WARM_UP_STEPS = 3  # PyTorch's advice; they also create the optimiser's state


class Recorder(Protocol):
    def warm_up(self, work: Callable[[], None]) -> None: ...

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        """Does none of the work, and returns what repeats it on the same memory."""


class CudaGraphs:
    def warm_up(self, work: Callable[[], None]) -> None:
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            work()
        torch.cuda.current_stream().wait_stream(side)

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            work()
        return graph.replay


def replayed(step: Callable[..., None], recorder: Recorder) -> Callable[..., None]:
    """Wrap a step so that it is recorded once for each shape of batch, and then replayed."""
    seen: Counter[object] = Counter()
    recorded: dict[object, tuple[list[Tensor], Callable[[], None]]] = {}

    def run(*batch: Tensor) -> None:
        shapes = tuple(part.shape for part in batch)
        seen[shapes] += 1
        if seen[shapes] <= WARM_UP_STEPS:
            recorder.warm_up(lambda: step(*batch))
            return
        if shapes not in recorded:
            inputs = [part.clone() for part in batch]
            recorded[shapes] = inputs, _recorded(partial(step, *inputs), recorder)
        fixed, replay = recorded[shapes]
        for place, part in zip(fixed, batch, strict=True):
            place.copy_(part)
        replay()

    return run


def _recorded(work: Callable[[], None], recorder: Recorder) -> Callable[[], None]:
    try:
        return recorder.record(work)
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        print(f"Training without a CUDA graph, which failed: {cause}", file=sys.stderr)
        return work
