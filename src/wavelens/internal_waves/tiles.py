"""A network over a scene of any size, in tiles that overlap."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from wavelens.common.arrays import Floats
from wavelens.common.progress import track
from wavelens.models.smla import STRIDE

TILES_PER_BATCH = 4
Network = Callable[[Tensor], Tensor]  # (batch, 1, height, width) contrasts to logits


@dataclass(frozen=True)
class Tiling:
    """Tiles start at multiples of the network's stride, so all pool the same groups of pixels."""

    side_px: int
    step_px: int
    both_ways_up: bool  # a false alarm seldom survives turning the tile round

    @torch.inference_mode()
    def probability(self, network: Network, contrast: Floats) -> Floats:
        """The tiles' probabilities, blended with Gaussian weights."""
        height, width = contrast.shape
        image = torch.from_numpy(contrast).nan_to_num(0)
        image = functional.pad(image, (0, -width % STRIDE, 0, -height % STRIDE))
        windows = product(*map(self._spans, image.shape))
        occupied = [window for window in windows if image[window].any()]
        batches = [
            occupied[i : i + TILES_PER_BATCH] for i in range(0, len(occupied), TILES_PER_BATCH)
        ]

        down, across = (_gaussian(min(length, self.side_px)) for length in image.shape)
        weight = torch.outer(down, across)
        total, weights = torch.zeros_like(image), torch.zeros_like(image)
        # A bar for a few tiles would only flicker.
        for batch in track(batches, "Segmenting", len(batches)) if len(batches) > 8 else batches:
            tiles = torch.stack([image[window] for window in batch])[:, None]
            probabilities = network(tiles).sigmoid()
            if self.both_ways_up:
                probabilities = (probabilities + network(tiles.flip(2, 3)).sigmoid().flip(2, 3)) / 2
            for window, probability in zip(batch, probabilities[:, 0].cpu(), strict=True):
                total[window] += weight * probability
                weights[window] += weight
        blended: Floats = total.div_(weights.clamp_(min=1e-12))[:height, :width].numpy()
        return blended

    def _spans(self, length: int) -> list[slice]:
        """The first tile starts at the border and the last one ends at it."""
        last = max(length - self.side_px, 0)
        starts = [*range(0, last, self.step_px), last]
        return [slice(start, start + self.side_px) for start in starts]


def _gaussian(length: int) -> Tensor:
    """Sigma is an eighth of the length."""
    return torch.exp(-(torch.linspace(-4, 4, length) ** 2) / 2)
