"""A trained network over a scene of any size."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import torch
from scipy import ndimage
from skimage.measure import block_reduce
from torch import Tensor
from torch.nn import functional

from wavelens.arrays import Flags, Floats
from wavelens.errors import WavelensError
from wavelens.internal_waves.network import build_network, for_inference
from wavelens.models.smla import STRIDE
from wavelens.models.storage import StoredModel
from wavelens.progress import track
from wavelens.sar.contrast import SCALING, coarsen, enlarge
from wavelens.sar.seams import SHORTEST_PX, straight_lines
from wavelens.training.devices import pick_device

TILE_PX = 256
TILES_PER_BATCH = 4
THRESHOLD = 0.4  # IoU gains from any pixel likelier than IoU / (1 + IoU)
SURE = 0.9  # a marked region is kept only if it holds SURE_PIXELS at least this probable
SURE_PIXELS = 20

# Of the coarse pass, in its own pixels.
BROAD_PX = 3
PACKET_REACH_PX = 25
LEAST_BANDS = 3
OUTLINED = 0.6  # a band that the fine pass follows for this share is better outlined there


@dataclass(frozen=True)
class Detector:
    network: Callable[[Tensor], Tensor]  # tiles to logits
    pixel_size_m: float
    coarse_factor: int
    simulated: bool = False

    @classmethod
    def restore(cls, model: StoredModel) -> Self:
        try:
            if model.card["scaling"] != SCALING:
                raise ValueError("another scaling")
            network = build_network(model.card["settings"], model.weights)
            pixel_size_m = float(model.card["pixel_size_m"])
            coarse_factor = int(model.card["settings"]["coarse_factor"])
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise WavelensError(
                "This is not an internal-waves model that this version of wavelens can run. "
                "Choose another model, or train it again."
            ) from error
        return cls(
            for_inference(network.to(pick_device())),
            pixel_size_m,
            coarse_factor,
            bool(model.card.get("simulated")),
        )

    def probability(self, contrast: Floats, shift_px: int = 0) -> Floats:
        """Of a wave at each pixel, and 0 where `contrast` is NaN.

        `shift_px` moves the tile grid, to check that it does not matter.
        """
        probability = _without_seams(self._tiled(contrast, shift_px), 1)
        if self.coarse_factor > 1:
            coarse = self._tiled(coarsen(contrast, self.coarse_factor), shift_px)
            coarse = _without_seams(coarse, self.coarse_factor)
            broad = _broad_bands(coarse, block_reduce(probability, self.coarse_factor, np.max))
            np.maximum(
                probability, enlarge(broad, self.coarse_factor, contrast.shape), out=probability
            )
        probability[np.isnan(contrast)] = 0
        return probability

    @torch.inference_mode()
    def _tiled(self, contrast: Floats, shift_px: int) -> Floats:
        """Tiles overlap by half and are blended with Gaussian weights. They start at multiples of
        the network's stride, so that all of them pool the same groups of pixels.
        """
        height, width = contrast.shape
        image = torch.from_numpy(contrast).nan_to_num(0)
        image = functional.pad(image, (0, -width % STRIDE, 0, -height % STRIDE))
        windows = product(*(_spans(length, shift_px) for length in image.shape))
        occupied = [window for window in windows if image[window].any()]
        batches = [
            occupied[i : i + TILES_PER_BATCH] for i in range(0, len(occupied), TILES_PER_BATCH)
        ]

        down, across = (_gaussian(min(length, TILE_PX)) for length in image.shape)
        weight = torch.outer(down, across)
        total, weights = torch.zeros_like(image), torch.zeros_like(image)
        # A bar for a few tiles would only flicker.
        for batch in track(batches, "Segmenting", len(batches)) if len(batches) > 50 else batches:
            tiles = torch.stack([image[window] for window in batch])[:, None]
            probabilities = self._both_ways_up(tiles)[:, 0].cpu()
            for window, probability in zip(batch, probabilities, strict=True):
                total[window] += weight * probability
                weights[window] += weight
        blended: Floats = total.div_(weights.clamp_(min=1e-12))[:height, :width].numpy()
        return blended

    def _both_ways_up(self, tiles: Tensor) -> Tensor:
        """A false alarm seldom survives turning the tile round."""
        upright, turned = self.network(tiles), self.network(tiles.flip(2, 3)).flip(2, 3)
        return (torch.sigmoid(upright) + torch.sigmoid(turned)) / 2


def wave_mask(probability: Floats) -> Flags:
    """Threshold, and drop the specks that the network is nowhere sure of."""
    regions, count = ndimage.label(probability > THRESHOLD, np.ones((3, 3)))
    is_kept = np.bincount(regions[probability > SURE], minlength=count + 1) >= SURE_PIXELS
    mask: Flags = is_kept[regions]
    return mask


def _without_seams(probability: Floats, factor: int) -> Floats:
    """A tile is too small for the network to see how straight a line is."""
    seams = straight_lines(probability > THRESHOLD, SHORTEST_PX / factor)
    if seams.any():
        probability[ndimage.maximum_filter(seams, 5)] = 0
    return probability


def _broad_bands(coarse: Floats, fine: Floats) -> Floats:
    """The coarse pass's probability, around just the packets of bands that the fine pass missed.

    One mistake here covers many pixels, so a lone band does not count.
    """
    coarse = ndimage.grey_opening(coarse, BROAD_PX)
    bands, count = ndimage.label(wave_mask(coarse))
    numbers = np.arange(1, count + 1)
    beside_fine = ndimage.maximum_filter(fine > THRESHOLD, BROAD_PX)
    missed = numbers[ndimage.mean(beside_fine, bands, numbers) < OUTLINED]
    if len(missed) < LEAST_BANDS:
        return np.zeros_like(coarse)
    packets, _ = ndimage.label(ndimage.maximum_filter(np.isin(bands, missed), PACKET_REACH_PX))
    packet = ndimage.maximum(packets, bands, missed)
    kept = np.isin(bands, missed[np.bincount(packet)[packet] >= LEAST_BANDS])
    broad: Floats = coarse * ndimage.maximum_filter(kept, 3)
    return broad


def _spans(length: int, shift_px: int) -> list[slice]:
    """The first tile starts at the border and the last one ends at it."""
    last = max(length - TILE_PX, 0)
    starts = sorted({0, *range(shift_px, last, TILE_PX // 2), last})
    return [slice(start, start + TILE_PX) for start in starts]


def _gaussian(length: int) -> Tensor:
    """Sigma is an eighth of the length."""
    return torch.exp(-(torch.linspace(-4, 4, length) ** 2) / 2)
