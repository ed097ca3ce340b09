"""A network that stays as it is, with the calibration that a station's labels give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from wavelens.common.arrays import Array
from wavelens.models.storage import part, prefixed
from wavelens.wave_height.calibration import Calibration
from wavelens.wave_height.network import HeightNetwork
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.tokens import ABSENT, Tokens

MOST_ZONES = 3  # each number of zones up to this has a calibration of its own
MOST_ROWS = 1000  # for each of those: its cost grows as their cube


class Anchored(NamedTuple):
    """An anchor's results for each zone, in log height."""

    guess: Array  # the network's own
    error: Array  # the standard error of that
    correction: Array
    span: Array  # (3, zone) the least, the usual and the greatest correction
    novelty: Array
    storminess: Array


@dataclass(frozen=True)
class Anchor:
    """A frozen network with its calibration. Fine-tuned networks only correct its heights."""

    network: HeightNetwork
    calibrations: Sequence[Calibration]  # for recordings of one zone, of two, and so on

    @classmethod
    def fit(
        cls,
        network: HeightNetwork,
        tokens: Tokens,
        log_hs: Array,
        fold: Array,
        left_out: range,
        is_image_feature: Array,
    ) -> list[Self]:
        """Calibrate a network to a station's labels.

        Args:
            network: It is not changed.
            tokens: Of the labelled recordings.
            log_hs: Each sequence's label, as the logarithm of metres.
            fold: Each sequence's.
            left_out: The folds to leave out in turn.
            is_image_feature: For each feature, whether it describes the images or the grid.

        Returns:
            An anchor that has all the labels, then one without each fold that is left out.
        """
        most = min(tokens.rows.shape[1], MOST_ZONES)
        by_count = []
        for count in [*range(1, most), None]:
            recordings = _with_zones(tokens.rows, count)
            recordings = recordings[_spanning(log_hs[recordings[:, 0].numpy()])]
            rows, first = _read(network, tokens, recordings)[0], recordings[:, 0].numpy()
            residuals, share = log_hs[first] - rows[:, 0], min(len(tokens.rows) / len(rows), 1)
            by_count.append(
                [
                    Calibration.fit(
                        rows[kept],
                        residuals[kept],
                        fold[first][kept],
                        share * kept.sum(),
                        is_image_feature,
                    )
                    for kept in (fold[first] != number for number in (ABSENT, *left_out))
                ]
            )
        return [cls(network, calibrations) for calibrations in zip(*by_count, strict=True)]

    @classmethod
    def restore(cls, settings: Settings, weights: dict[str, Tensor]) -> Self:
        parts = [part(f"zones{count + 1}", weights) for count in range(MOST_ZONES)]
        arrays = [{name: tensor.numpy() for name, tensor in each.items()} for each in parts]
        network = HeightNetwork.restore(settings, part("network", weights))
        return cls(network, [Calibration(**each) for each in arrays if each])

    def weights(self) -> dict[str, Tensor]:
        weights = prefixed("network", self.network.state_dict())
        for count, calibration in enumerate(self.calibrations, start=1):
            tensors = {name: torch.from_numpy(each) for name, each in vars(calibration).items()}
            weights |= prefixed(f"zones{count}", tensors)
        return weights

    def heights(self, tokens: Tokens, recordings: Tensor) -> Anchored:
        """Heights of the sequences in these rows. A recording's zones share one correction."""
        rows, guess, error = _read(self.network, tokens, recordings)
        counts = (recordings != ABSENT).sum(dim=1).numpy()
        shared = np.empty((6, len(rows)))
        for count, calibration in enumerate(self.calibrations, start=1):
            own = counts.clip(max=len(self.calibrations)) == count
            measures = calibration.correction, calibration.novelty, calibration.storminess
            shared[:3, own] = [measure(rows[own]) for measure in measures]
            shared[3:, own] = calibration.span[:, None]
        correction, novelty, storminess, *span = shared.repeat(counts, axis=1)
        return Anchored(guess, error, correction, np.array(span), novelty, storminess)


def _read(network: HeightNetwork, tokens: Tokens, recordings: Tensor) -> tuple[Array, Array, Array]:
    """A calibration's row for each recording, and each zone's log height and its error."""
    present = recordings != ABSENT
    sequences = recordings[present]
    log_hs, error, embedding = network.heights(tokens, recordings)
    trend = torch.stack([log_hs, tokens.log_unit[sequences]], dim=1)
    zones = torch.cat([trend, network.scale_context(tokens.context[sequences]), embedding], dim=1)
    counts = present.sum(dim=1).numpy()
    sums = np.add.reduceat(zones.double().numpy(), counts.cumsum() - counts)
    return sums / counts[:, None], log_hs.double().numpy(), error.double().numpy()


def _with_zones(recordings: Tensor, count: int | None) -> Tensor:
    """Each recording as if only `count` of its zones were usable, starting from each in turn."""
    if count is None:
        return recordings
    zones = (recordings != ABSENT).sum(dim=1, keepdim=True)
    places = torch.arange(count)
    turns = [recordings.gather(1, (places + turn) % zones) for turn in range(recordings.shape[1])]
    return torch.cat([torch.where(places < zones, turn, ABSENT) for turn in turns])


def _spanning(log_hs: Array) -> Array:
    """At most MOST_ROWS, spread over the heights so that the rare storms are among them."""
    order = np.argsort(log_hs, kind="stable")
    if len(order) <= MOST_ROWS:
        return order
    ranked = np.exp(log_hs[order])
    steps = np.linspace(0, 1, len(order)) + (ranked - ranked[0]) / (np.ptp(ranked) + 1e-9)
    chosen: Array = order[np.unique(steps.searchsorted(np.linspace(0, steps[-1], MOST_ROWS)))]
    return chosen
