"""Sato's ridge filter as a network, so that training chooses its scales and its threshold."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

SCALES_PX = (2, 3, 4)
REACH_PX = 16
GAIN = 20.0  # so that weights near 1 give logits that are sure


class RidgeFilter(nn.Module):
    """Images (batch, 1, height, width) to the logits of "wave", in the same shape."""

    down: Tensor
    across: Tensor

    def __init__(self) -> None:
        super().__init__()
        impulse = np.eye(2 * REACH_PX + 1)[REACH_PX]
        # The Hessian's three terms at each scale, each as a filter down and a filter across.
        for name, orders in (("down", (2, 1, 0)), ("across", (0, 1, 2))):
            kernels = [
                scale * ndimage.gaussian_filter1d(impulse, scale, order=order)
                for scale in SCALES_PX
                for order in orders
            ]
            self.register_buffer(name, torch.tensor(np.array(kernels)).float(), persistent=False)
        self.mix = nn.Conv2d(len(SCALES_PX), 1, 1)
        self.mix.weight = nn.Parameter(torch.full_like(self.mix.weight, 1 / len(SCALES_PX)))
        self.mix.bias = nn.Parameter(torch.tensor([-0.3]))

    def ridges(self, image: Tensor) -> Tensor:
        """At each scale, how sharply the image bends down across a bright line."""
        terms = functional.conv2d(image, self.down[:, None, :, None], padding=(REACH_PX, 0))
        terms = functional.conv2d(
            terms, self.across[:, None, None], padding=(0, REACH_PX), groups=len(self.across)
        )
        yy, xy, xx = terms.unflatten(1, (-1, 3)).unbind(2)
        return torch.relu(torch.hypot((yy - xx) / 2, xy) - (yy + xx) / 2)

    def forward(self, image: Tensor) -> Tensor:
        logits: Tensor = GAIN * self.mix(self.ridges(image))
        return logits
