"""What the hardware offers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from wavelens.errors import WavelensError


def pick_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def require_gpu() -> torch.device:
    if not torch.cuda.is_available():
        raise WavelensError("PyTorch finds no CUDA device here.")
    return pick_device()


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is several times slower than float32."""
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
