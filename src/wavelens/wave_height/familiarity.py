"""The traits by which a sequence is told to be unlike those that a model learnt from."""

from collections.abc import Callable, Sequence

from wavelens.radar.record import Record
from wavelens.wave_height.features import SIGNAL_POINTS, ZoneView
from wavelens.wave_height.settings import Settings

UNFAMILIAR = "outside the range of training"
FAMILIAR_MARGIN = 0.15  # of the range seen in training, beyond either end
CLIPPED_MARGIN = 0.02  # of the samples

Ranges = dict[str, tuple[float, float]]


def _raw(record: Record) -> ZoneView:
    return ZoneView.of(record, "raw", SIGNAL_POINTS)


# By the name in a model's card: the trait in words, and its value.
GREY_TRAITS: dict[str, tuple[str, Callable[[Record], float]]] = {
    "intensity_mean": ("brightness", lambda record: record.grey.mean),
    "intensity_p05": ("shadow level", lambda record: record.grey.p05),
    "intensity_spread": ("contrast", lambda record: record.grey.spread),
    "log_noise_power": ("noise", lambda record: _raw(record).log_noise),
    "log_snr": ("wave signal", lambda record: _raw(record).log_snr),
}
CLIPPING_TRAITS: dict[str, tuple[str, Callable[[Record], float]]] = {
    "floor_share": ("samples at the receiver's floor", lambda record: record.shadows.floor_share),
    "ceiling_share": ("saturated samples", lambda record: record.shadows.ceiling_share),
}
TRAITS = GREY_TRAITS | CLIPPING_TRAITS


def watched_ranges(records: Sequence[Record], settings: Settings) -> Ranges:
    """A model that ignores the grey scale still loses what the receiver clips."""
    traits = GREY_TRAITS if settings.depends_on_grey_scale else CLIPPING_TRAITS
    values = {name: list(map(measure, records)) for name, (_, measure) in traits.items()}
    return {name: (min(each), max(each)) for name, each in values.items()}


def unfamiliar_traits(record: Record, ranges: Ranges) -> list[str]:
    unfamiliar = []
    for name, (low, high) in ranges.items():
        words, measure = TRAITS[name]
        margin = FAMILIAR_MARGIN * (high - low) if name in GREY_TRAITS else CLIPPED_MARGIN
        if not low - margin <= measure(record) <= high + margin:
            unfamiliar.append(words)
    return unfamiliar
