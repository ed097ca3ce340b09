"""The strongest points of many sequences at a time, with PyTorch."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor

from wavelens.common.arrays import Array
from wavelens.radar.extraction import describe, extract_points
from wavelens.radar.record import Header, PointRecord
from wavelens.radar.repair import repair
from wavelens.radar.sequence import Grid, ImageSequence
from wavelens.radar.settings import ExtractSettings
from wavelens.radar.spectrum import (
    CLIP_TIMES_MEAN,
    LOWEST_OMEGA_RAD_S,
    frequencies,
    is_even,
    wavenumbers,
)

SAMPLES_AT_ONCE = 2**27  # 128 of the paper's sequences, and about 2 GB on the device


def strongest_points(frames: Tensor, grid: Grid, settings: ExtractSettings) -> Tensor:
    """Evenly timed (B, time, y, x) to (B, points, 4), as `Spectrum.strongest` gives them."""
    frames, omega = frames.float(), frequencies(grid)
    ceiling = CLIP_TIMES_MEAN * frames.mean(dim=(2, 3), keepdim=True)
    signed = frames.amin(dim=(1, 2, 3), keepdim=True) < 0
    frames = frames.minimum(ceiling.masked_fill(signed, torch.inf))

    slow = int(np.searchsorted(omega, max(settings.min_omega_rad_s, LOWEST_OMEGA_RAD_S), "right"))
    amplitude = torch.fft.fft2(torch.fft.rfft(frames, dim=1)[:, 1 + slow : 1 + len(omega)]).abs()
    top = amplitude.flatten(1).topk(min(settings.points, amplitude[0].numel()))
    axes = omega[slow:], *wavenumbers(grid)
    places = torch.unravel_index(top.indices, amplitude.shape[1:])
    w, ky, kx = (frames.new_tensor(axis)[place] for axis, place in zip(axes, places, strict=True))
    return torch.stack([kx, ky, w, (top.values / frames[0].numel()).square()], dim=-1)


def batched_points(
    sequences: Iterable[ImageSequence], settings: ExtractSettings, device: torch.device
) -> Iterator[PointRecord]:
    """The records of `extract_points`. Repairs stay on the host, as do unevenly timed frames."""

    def prepared() -> Iterator[tuple[Grid | None, Header, Array]]:
        for sequence in sequences:
            repaired, grid = repair(sequence.load(), sequence.seconds, sequence.grid), sequence.grid
            if is_even(repaired.seconds, grid) and frequencies(grid)[-1] > settings.min_omega_rad_s:
                anywhere = Grid(**vars(grid) | {"east_m": 0, "north_m": 0})
                yield anywhere, describe(sequence), repaired.frames
            else:
                yield None, extract_points(sequence, settings), np.empty(0)

    for grid, alike in groupby(prepared(), lambda each: each[0]):
        if grid is None:
            yield from (record for _, record, _ in alike if isinstance(record, PointRecord))
            continue
        at_once = SAMPLES_AT_ONCE // (grid.frames * grid.ny * grid.nx) or 1
        while batch := list(islice(alike, at_once)):
            frames = torch.from_numpy(np.stack([frames for *_, frames in batch])).to(device)
            point_sets = strongest_points(frames, grid, settings).cpu().numpy()
            for (_, header, _), points in zip(batch, point_sets, strict=True):
                yield PointRecord(**vars(header), points=points)
