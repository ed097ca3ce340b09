"""A network over a scene of any size, in tiles that overlap."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from wavelens.common.arrays import Floats
from wavelens.common.progress import track
from wavelens.models.smla import STRIDE

PIXELS_PER_BATCH = 2**19
Network = Callable[[Tensor], Tensor]  # (batch, 1, height, width) contrasts to logits


@dataclass(frozen=True)
class Tiling:
    """Tiles start at multiples of the network's stride, so all pool the same groups of pixels."""

    side_px: int
    step_px: int
    both_ways_up: bool  # a false alarm seldom survives turning the tile round
    fitted: bool = False  # the tiles shrink until they overlap no more than they must

    @torch.inference_mode()
    def probability(self, network: Network, contrast: Floats) -> Floats:
        """The probability of a wave at each pixel: the tiles', blended with Gaussian weights."""
        height, width = contrast.shape
        image = torch.from_numpy(contrast).nan_to_num(0)
        image = functional.pad(image, (0, -width % STRIDE, 0, -height % STRIDE))
        rows, columns = map(self._spans, image.shape)
        occupied = [window for window in product(rows, columns) if image[window].any()]
        weight = torch.outer(*map(_gaussian, image[rows[0], columns[0]].shape))
        at_once = max(PIXELS_PER_BATCH // weight.numel(), 1)
        batches = [occupied[i : i + at_once] for i in range(0, len(occupied), at_once)]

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
        side, overlap = self.side_px, self.side_px - self.step_px
        if self.fitted and length > side:
            count = math.ceil((length - overlap) / self.step_px)
            side = overlap + STRIDE * math.ceil((length - overlap) / count / STRIDE)
        last = max(length - side, 0)
        starts = [*range(0, last, side - overlap), last]
        return [slice(start, start + side) for start in starts]


def _gaussian(length: int) -> Tensor:
    """Sigma is an eighth of the length."""
    return torch.exp(-(torch.linspace(-4, 4, length) ** 2) / 2)
