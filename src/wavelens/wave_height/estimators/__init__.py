"""The ways of estimating a height from labels, by the names that `wave_height.model` takes."""

from wavelens.wave_height.estimators.base import Estimator
from wavelens.wave_height.estimators.calibrated_spt import CalibratedSpt
from wavelens.wave_height.estimators.law import Law
from wavelens.wave_height.estimators.on_images import OnImages
from wavelens.wave_height.estimators.plain_spt import PlainSpt
from wavelens.wave_height.estimators.snr import Snr
from wavelens.wave_height.estimators.trees import Trees
from wavelens.wave_height.settings import IMAGE_MODELS, Settings

ESTIMATORS: dict[str, type[Estimator]] = {
    "spt": CalibratedSpt,
    "law": Law,
    "trees": Trees,
    "snr": Snr,
    **dict.fromkeys(IMAGE_MODELS, OnImages),
}


def estimator_for(settings: Settings) -> type[Estimator]:
    """Any other network on points, the user's own too, is trained as the paper trains SPT."""
    plain = settings.model == "spt" and not settings.calibrated
    return PlainSpt if plain else ESTIMATORS.get(settings.model, PlainSpt)
