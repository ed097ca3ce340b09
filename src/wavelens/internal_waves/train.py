"""Training on a project's scenes. Held-out ones decide how far to move from the first model."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from torch import Tensor, nn

from wavelens.errors import TooLittleDataError
from wavelens.internal_waves.builtin import load_builtin
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.decision import SURE, SURE_WHEN_NEW
from wavelens.internal_waves.detector import Detector
from wavelens.internal_waves.network import build_network, stored
from wavelens.internal_waves.objective import Segmentation
from wavelens.internal_waves.patches import Patch, cut_patches, epoch_of_crops
from wavelens.internal_waves.settings import ARCHITECTURE, Settings
from wavelens.internal_waves.validation import Validator, count_detections, other_seas, wave_error
from wavelens.models.storage import StoredModel
from wavelens.training.devices import pick_device
from wavelens.training.loop import NO_CALLBACKS, Callbacks, Epoch

FEWEST_TO_VALIDATE = 3  # acquisitions; with fewer, training cross-validates
FOLDS = 3
SHARES = (0.25, 0.5, 1.0)  # of the way from the first weights to the trained ones
LEAST_GAIN = 0.01  # of wave IoU
FALSE_ALARM_COST = 30  # so that marking 0.1% of a wave-free sea costs 0.03 of IoU
SPARE_FALSE_ALARMS = 1e-4  # of the sea

INHERITED = (*ARCHITECTURE, "model", "backbone", "shrink", "pixel_size_m")  # with start_from

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Trainer:
    patches: list[Patch]
    validator: Validator
    settings: Settings
    start: Weights | None
    sure_level: float

    def detector(self, network: nn.Module) -> Detector:
        return Detector.of(network, self.settings.preset, self.sure_level)

    def fit(
        self, without: pd.DataFrame, error: Callable[[nn.Module, int], float], callbacks: Callbacks
    ) -> tuple[Weights, list[Epoch]]:
        held_out = set(without.acquisition)
        patches = [patch for patch in self.patches if patch.acquisition not in held_out]
        count = self.settings.epoch_crops(fine_tuning=self.start is not None)
        crops = partial(epoch_of_crops, patches, self.settings, count)
        network, history = Segmentation(crops, error, self.settings, self.start).fit(callbacks)
        return {name: weight.cpu() for name, weight in network.state_dict().items()}, history

    def counts(self, network: nn.Module, scenes: pd.DataFrame) -> pd.DataFrame:
        return self.validator.counts(self.detector(network), scenes, self.settings.pixel_size_m)

    def blend(self, trained: Weights, share: float) -> nn.Module:
        """Between the first weights and the trained ones (Wortsman et al. 2022)."""
        weights = trained
        if (start := self.start) and share < 1:
            weights = {n: start[n].float().lerp(w.float(), share) for n, w in trained.items()}
        return build_network(asdict(self.settings), weights).to(pick_device())

    def hold_out(self, scenes: pd.DataFrame, callbacks: Callbacks) -> "Fold":
        def error(network: nn.Module, _epoch: int) -> float:
            counts.append(self.counts(network, scenes))
            return wave_error(counts[-1])

        counts: list[pd.DataFrame] = []
        trained, history = self.fit(scenes, error, callbacks)
        by_share = {1.0: counts[-1] if counts else self.counts(self.blend(trained, 1), scenes)}
        for share in (0.0, *SHARES[:-1]) if self.start else ():
            by_share[share] = self.counts(self.blend(trained, share), scenes)
        return Fold(trained, history, counts, by_share)


@dataclass(frozen=True)
class Fold:
    trained: Weights
    history: list[Epoch]
    counts_by_epoch: list[pd.DataFrame]
    counts_by_share: dict[float, pd.DataFrame]


def train(
    scenes: pd.DataFrame,
    store: SceneStore,
    settings: Settings,
    start: StoredModel | None,
    callbacks: Callbacks = NO_CALLBACKS,
) -> tuple[StoredModel, list[Epoch]]:
    """From `start`, or else from the built-in model if the network has its shape."""
    settings, weights = _starting_point(settings, start)
    learnt, validation = _sides(scenes)
    validator = Validator.of(scenes, store)
    if validator.draws_waves and not settings.simulated_share:
        raise TooLittleDataError(
            "No scene has a wave in its mask. Add labelled scenes to data/raw/sar, "
            "or set internal_waves.simulated_share above 0."
        )
    examples = store.examples(learnt, settings.pixel_size_m)
    patches = cut_patches(examples, len(learnt), settings.crop_px)
    trainer = Trainer(patches, validator, settings, weights, _sure_level(start, weights))
    if len(validation):
        folds = [trainer.hold_out(validation, callbacks)]
        trained, history = folds[0].trained, folds[0].history
    else:
        unsaved = Callbacks(quiet=callbacks.quiet, minutes=callbacks.minutes)
        folds = [trainer.hold_out(part, unsaved) for part in _folds(learnt)]
        trained, history = trainer.fit(learnt[:0], partial(_pooled_error, folds), callbacks)

    counts = {
        share: pd.concat(fold.counts_by_share[share] for fold in folds)
        for share in (folds[0].counts_by_share if folds else ())
    }
    share = _best_share(trainer, trained, counts) if weights else 1.0
    model = stored(trainer.blend(trained, share).cpu(), settings)
    model.card.update(moved_share=share, sure_level=trainer.sure_level)
    model.card["learnt_tests"] = learnt.digest[learnt.split == "test"].tolist()
    if counts and validation.empty:
        model.card["out_of_fold"] = (
            counts[share].set_axis(scenes.digest[counts[share].index]).to_dict("index")
        )
    return model, history


def _starting_point(
    settings: Settings, start: StoredModel | None
) -> tuple[Settings, Weights | None]:
    if start is None:
        start = load_builtin()
        fits = settings.model == "smla" and _shape(start.card["settings"]) == _shape(
            asdict(settings)
        )
        if not (settings.pretrained and fits):
            return settings, None
    else:
        Detector.restore(start)  # refuses a model of another kind
        theirs = asdict(Settings()) | start.card["settings"]
        settings = replace(settings, **{name: theirs[name] for name in INHERITED})
    return settings, start.weights


def _sure_level(start: StoredModel | None, weights: Weights | None) -> float:
    if weights is None or (start and start.format_version == 1):
        return SURE_WHEN_NEW
    return float(start.card.get("sure_level", SURE)) if start else SURE


def _shape(settings: dict[str, object]) -> list[object]:
    return [np.asarray(settings[name]).tolist() for name in ARCHITECTURE]


def _sides(scenes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scenes to learn, and those to validate on: none, if too few would tell anything."""
    training, validation = (scenes[scenes.split == side] for side in ("train", "validation"))
    telling = validation.wave_share.any() or not scenes.wave_share.any()
    if validation.acquisition.nunique() >= FEWEST_TO_VALIDATE and telling and len(training):
        return training, validation
    learnt = pd.concat([training, validation])
    nothing_to_learn = learnt.empty or (scenes.wave_share.any() and not learnt.wave_share.any())
    return scenes if nothing_to_learn else learnt, scenes[:0]


def _folds(scenes: pd.DataFrame) -> list[pd.DataFrame]:
    """Acquisitions are dealt out by their share of waves, so that each fold gets some."""
    order = scenes.groupby("acquisition").wave_share.max().sort_values(kind="stable").index
    fold = scenes.acquisition.map({name: n % FOLDS for n, name in enumerate(order)})
    return [part for _, part in scenes.groupby(fold)] if len(order) > 1 else []


def _pooled_error(folds: list[Fold], _network: nn.Module, epoch: int) -> float:
    """With a single acquisition nothing can be held out, and the error is the worst there is."""
    latest = [fold.counts_by_epoch[: epoch + 1][-1] for fold in folds]
    return wave_error(pd.concat(latest)) if folds else 1.0


def _best_share(trainer: Trainer, trained: Weights, counts: dict[float, pd.DataFrame]) -> float:
    """The one that clearly gains on held-out scenes, and adds no false alarms to them.

    False alarms on other seas count against its gain. With nothing held out it is the smallest,
    unless that adds any there.
    """
    seas = other_seas()

    def alarms_elsewhere(share: float) -> float:
        return _false_share(count_detections(trainer.detector(trainer.blend(trained, share)), seas))

    if not counts:
        harmless = alarms_elsewhere(SHARES[0]) <= alarms_elsewhere(0) + SPARE_FALSE_ALARMS
        return SHARES[0] if harmless else 0.0

    alarms = {share: _false_share(held_out.sum()) for share, held_out in counts.items()}
    costs = {
        share: wave_error(held_out) + FALSE_ALARM_COST * (alarms[share] + alarms_elsewhere(share))
        for share, held_out in counts.items()
        if alarms[share] <= alarms[0] + SPARE_FALSE_ALARMS
    }
    best = min(costs, key=costs.__getitem__)
    return best if costs[best] < costs[0] - LEAST_GAIN else 0.0


def _false_share(counts: Mapping[str, float]) -> float:
    return counts["false_alarms"] / max(counts["wave_free"], 1)
