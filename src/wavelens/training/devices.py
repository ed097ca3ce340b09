"""What the hardware offers."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from wavelens.errors import WavelensError


@cache
def pick_device() -> torch.device:
    """PyTorch also lists GPUs for which its build has no kernels, so one is tried first."""
    if torch.cuda.is_available():
        try:
            torch.ones(1, device="cuda").add(1).item()
        except (RuntimeError, AssertionError) as error:
            cause = str(error).partition("\n")[0]
            print(f"Using the CPU, because PyTorch cannot use the GPU: {cause}", file=sys.stderr)
        else:
            return torch.device("cuda")
    return torch.device("cpu")


def require_gpu() -> torch.device:
    if pick_device().type != "cuda":
        raise WavelensError("PyTorch finds no CUDA device here that it can use.")
    return pick_device()


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has bfloat16. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, wanted: bool) -> torch.autocast:
    enabled = wanted and has_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled, cache_enabled=False)


@contextmanager
def torch_threads(most: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(min(most, usual))
    try:
        yield
    finally:
        torch.set_num_threads(usual)
