"""From a scene's contrast to its mask: the one path, for validation, promotion and `segment`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from torch import nn

from wavelens.common.arrays import Flags, Floats
from wavelens.errors import WavelensError
from wavelens.internal_waves import version1
from wavelens.internal_waves.decision import SURE, wave_mask
from wavelens.internal_waves.network import build_network, for_inference
from wavelens.internal_waves.tiles import Tiling
from wavelens.models.storage import StoredModel
from wavelens.sar.contrast import SCALING
from wavelens.training.devices import pick_device

# Tiles of 512 would be quicker, but mark more of real seas that have no waves.
TILING = Tiling(side_px=384, step_px=288, both_ways_up=True, fitted=True)
PAPER_TILING = Tiling(side_px=256, step_px=256, both_ways_up=False)


@dataclass(frozen=True)
class Detection:
    probability: Floats  # of a wave at each pixel, and 0 where no sea was seen
    mask: Flags


@dataclass(frozen=True)
class Detector:
    probability: Callable[[Floats], Floats]
    decide: Callable[[Floats], Flags] = wave_mask

    @classmethod
    def of(cls, network: nn.Module, preset: str, sure_level: float = SURE) -> Self:
        """The paper's preset is scored as in the paper: on plain tiles, by the likelier class."""
        if preset == "paper":
            return cls(partial(PAPER_TILING.probability, for_inference(network)), lambda p: p > 0.5)
        decide = partial(wave_mask, sure_level=sure_level)
        return cls(partial(TILING.probability, for_inference(network)), decide)

    @classmethod
    def restore(cls, model: StoredModel) -> Self:
        try:
            if model.card["scaling"] != SCALING:
                raise ValueError("another scaling")
            settings = model.card["settings"]
            network = build_network(settings, model.weights).to(pick_device())
            if model.format_version > 1:
                return cls.of(network, settings["preset"], model.card.get("sure_level", SURE))
            one_pass = partial(version1.TILING.probability, for_inference(network))
            both = partial(version1.two_passes, one_pass, int(settings["coarse_factor"]))
            return cls(both, version1.wave_mask)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise WavelensError(
                "This is not an internal-waves model that this version of wavelens can run. "
                "Choose another model, or train it again."
            ) from error

    def detect(self, contrast: Floats) -> Detection:
        probability = self.probability(contrast)
        probability[np.isnan(contrast)] = 0
        return Detection(probability, self.decide(probability))
