"""How large a model is, and how much work one input is to it."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


@dataclass(frozen=True)
class Cost:
    parameters: int
    flops: int  # of its matrix products and convolutions; a multiply-add is two


def cost_of(inference: Callable[[], object]) -> Cost:
    """Count the parameters and operations of the networks that `inference` runs."""
    used: set[nn.Parameter] = set()
    hook = nn.modules.module.register_module_forward_hook(
        lambda module, *_: used.update(module.parameters(recurse=False))
    )
    # The CPU's fused attention would go uncounted.
    with hook, sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        inference()
    return Cost(sum(parameter.numel() for parameter in used), counter.get_total_flops())
