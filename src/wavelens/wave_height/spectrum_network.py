"""From the image spectra of a recording's zones to the waves' own directional spectrum.

How strongly a wave shows depends on its length, its angle to the look and how deeply the sea is
shadowed. This network learns that transfer function, and the tail that the cells cannot resolve.
Shapes: B recordings of up to Z zones; F frequencies and D directions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wavelens.common.arrays import Array
from wavelens.radar.dispersion import aliased, intrinsic_frequency, shell_offset, shell_thickness
from wavelens.radar.record import Record
from wavelens.radar.shell import FREQUENCIES_HZ, SHAPE, direction_index, frequency_place
from wavelens.radar.waves import look_cosines, wavenumbers_of
from wavelens.wave_height.features import relative_layers
from wavelens.wave_height.network import Scaler
from wavelens.wave_height.records import Zones
from wavelens.wave_height.tokens import ABSENT, zone_rows

WIDTH = 16
BLOCKS = 3
MAPS, PROFILES, TRAITS = 6, 5, 27
RECORDINGS_AT_ONCE = 64


@dataclass(frozen=True)
class ImageSpectra:
    """R recordings of S sequences in all."""

    maps: Tensor  # (S, MAPS, F, D)
    profiles: Tensor  # (S, PROFILES, F)
    traits: Tensor  # (S, TRAITS)
    rows: Tensor  # (R, zone) sequences, padded with ABSENT

    @classmethod
    def of(cls, recordings: Sequence[Zones]) -> Self:
        records = [record for zones in recordings for record in zones]
        maps, profiles, traits = (
            torch.from_numpy(np.array([part(record) for record in records], np.float32))
            for part in (_maps, _profiles, _traits)
        )
        return cls(maps, profiles, traits, zone_rows(list(map(len, recordings))))


def _maps(record: Record) -> Array:
    layers = np.maximum(relative_layers(record), 0)
    waves, harmonic, background = layers / (layers[0].max() + 1e-9)
    peaks = _by_measured_frequency(record)
    levels = np.log(np.array([waves, harmonic, background, peaks / (peaks.max() + 1e-30)]) + 3e-3)
    cosines = np.broadcast_to(look_cosines(record), SHAPE)
    return np.array([*(levels / 2 + 2), cosines, 2 * cosines**2 - 1])


def _by_measured_frequency(record: Record) -> Array:
    """The reassigned points' power. A zone holds few long waves, so their k is coarse."""
    points, grid, depth_m = record.waves.points, record.grid, record.depth.best_m
    k = np.hypot(points[:, 0], points[:, 1]) + 1e-6
    offset, shell = (
        shell_offset(points, grid, depth_m, record.current.velocity),
        intrinsic_frequency(k, depth_m),
    )
    unshifted = aliased(points[:, 2] - points[:, :2] @ record.current.velocity, grid)
    side = np.sign(unshifted * aliased(shell, grid))  # an aliased wave seems to run backwards
    place = frequency_place(np.maximum(shell + side * offset / 2, 1e-3)).clip(0, SHAPE[0] - 1.001)
    power = points[:, 3] * (np.abs(offset) < shell_thickness(k, grid, depth_m))
    below = place.astype(int) * SHAPE[1] + direction_index(*(side * points[:, :2].T))
    shared = np.r_[power * (1 - place % 1), power * (place % 1)]
    return np.bincount(np.r_[below, below + SHAPE[1]], shared, math.prod(SHAPE)).reshape(SHAPE)


def _profiles(record: Record) -> Array:
    """By frequency: how the waves compare with the cells, the zone and the antenna's turn."""
    grid, k = record.grid, wavenumbers_of(record)
    side_m = math.sqrt(grid.nx * grid.dx_m * grid.ny * grid.dy_m)
    return np.array(
        [
            np.linspace(-1.5, 1.5, SHAPE[0]),
            np.minimum(k * max(grid.dx_m, grid.dy_m) / np.pi, 2),
            np.minimum(4 * np.pi / (k * side_m), 2),
            np.minimum(2 * FREQUENCIES_HZ * grid.rotation_time_s, 2),
            np.tanh(k * record.depth.best_m),
        ]
    )


def _traits(record: Record) -> Array:
    """How the zone is shadowed and blurred. The antenna's height is not among them."""
    shadows, grid = record.shadows, record.grid
    sizes = np.log([relative_layers(record)[0].max().clip(1e-6), grid.frames, grid.nx * grid.ny])
    return np.concatenate([shadows.responses[0, 1:10], shadows.moments[[0, 2]].ravel()[1:], sizes])


def _around(inputs: int, outputs: int, size: tuple[int, int]) -> nn.Module:
    """A convolution that wraps around in direction, so that turning the sea turns the answer."""
    return nn.Sequential(
        nn.CircularPad2d((size[1] // 2, size[1] // 2, 0, 0)),
        nn.Conv2d(inputs, outputs, size, padding=(size[0] // 2, 0)),
    )


class Block(nn.Module):
    """Mixes each bin with its neighbours, with all directions, and with the whole spectrum."""

    def __init__(self) -> None:
        super().__init__()
        self.near = _around(WIDTH, WIDTH, (3, 3))
        self.by_frequency = nn.Conv1d(WIDTH, 4 * WIDTH, 5, padding=2)
        self.whole = nn.Linear(4 * WIDTH, 4 * WIDTH)
        self.back = nn.Conv1d(4 * WIDTH, WIDTH, 5, padding=2)
        self.by_direction = nn.Conv1d(WIDTH, WIDTH, 3, padding=1, padding_mode="circular")

    def forward(self, hidden: Tensor) -> Tensor:
        """(B, WIDTH, F, D)."""
        frequencies = functional.silu(self.by_frequency(hidden.mean(dim=3)))
        frequencies = frequencies + self.whole(frequencies.mean(dim=2))[..., None]
        context = self.back(functional.silu(frequencies))[..., None]
        context = context + self.by_direction(hidden.mean(dim=2))[:, :, None]
        changed: Tensor = hidden + functional.silu(self.near(hidden) + context)
        return changed


class SpectrumNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale_traits = Scaler(TRAITS)
        self.maps = _around(MAPS, WIDTH, (3, 3))
        self.profiles = nn.Linear(PROFILES, WIDTH)
        self.traits = nn.Sequential(nn.Linear(TRAITS, 64), nn.SiLU(), nn.Linear(64, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)), nn.Conv2d(WIDTH, 1, 1))

    def forward(self, spectra: ImageSpectra, rows: Tensor) -> Tensor:
        """(B, F, D): the logarithm of each bin's share of the variance, for (B, Z) rows."""
        recording, zone = (rows != ABSENT).nonzero().T
        used = rows[recording, zone]
        hidden = self.maps(spectra.maps[used].contiguous(memory_format=torch.channels_last))
        bias = self.profiles(spectra.profiles[used].mT).mT
        bias = bias + self.traits(self.scale_traits(spectra.traits[used]))[..., None]
        hidden = functional.silu(hidden + bias[..., None]).permute(0, 2, 3, 1)

        shares = functional.normalize(functional.one_hot(recording).T.to(hidden.dtype), p=1)
        averaged = (shares @ hidden.flatten(1)).view(-1, *hidden.shape[1:]).permute(0, 3, 1, 2)
        logits: Tensor = self.blocks(averaged).flatten(1).float()
        return logits.log_softmax(dim=1).view(-1, *SHAPE)

    @torch.no_grad()
    def shares(self, spectra: ImageSpectra) -> Array:
        """(R, F, D) of each recording's variance."""
        parts = [self(spectra, rows) for rows in spectra.rows.split(RECORDINGS_AT_ONCE)]
        return torch.cat(parts).exp().numpy().astype(float)
