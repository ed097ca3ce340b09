"""Muon (Jordan et al. 2024): momentum, orthogonalised. It learns more from each step than Adam.

torch.optim.Muon takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from wavelens.training.recipe import Recipe

MOMENTUM = 0.9
ADAM_STEP_RMS = 0.2  # steps are scaled to this, so that one learning rate serves both methods
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def orthogonalise(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    # Each step multiplies x by a polynomial in its Gram matrix. Those are square and far smaller
    # than a convolution's x, so their product is built up first.
    gram, identity = x @ x.T, torch.eye(len(x), device=x.device)
    product = identity
    for _ in range(5):
        step = torch.addmm(a * identity + b * gram, gram, gram, alpha=c)
        gram, product = step @ gram @ step, step @ product
    return product @ x


class Muon(torch.optim.AdamW):
    """Muon for the weights that mix channels, and AdamW for all else."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self.mixing: list[nn.Parameter] = []
        rest: list[nn.Parameter] = []
        for weight in network.parameters():
            (self.mixing if weight.ndim > 1 and min(weight.shape[:2]) > 1 else rest).append(weight)
        super().__init__(
            [{"params": rest}, {"params": self.mixing}],
            torch.tensor(recipe.learning_rate, device=rest[0].device),
            weight_decay=recipe.weight_decay,
            fused=True,
            capturable=recipe.cuda_graphs and rest[0].is_cuda,
        )
        for weight in self.mixing:
            # Loading a state needs a step for every weight.
            self.state[weight].update(momentum=torch.zeros_like(weight), step=torch.zeros(()))

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        for weight in self.mixing:
            if weight.grad is not None:
                momentum = self.state[weight]["momentum"]
                momentum.lerp_(weight.grad, 1 - MOMENTUM)
                direction = orthogonalise(weight.grad.lerp(momentum, MOMENTUM).flatten(1))
                size = rate * ADAM_STEP_RMS * math.sqrt(max(direction.shape))
                weight.mul_(1 - rate * decay).sub_(size * direction.reshape(weight.shape))
                weight.grad = None  # so that AdamW passes over it
        return super().step(closure)
