from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from wavelens.errors import WavelensError
from wavelens.evaluation.promotion import decide
from wavelens.evaluation.settings import PromotionSettings
from wavelens.internal_waves.crops import CREST, IGNORED, SEA, WAVE
from wavelens.internal_waves.evaluate import evaluate, score
from wavelens.internal_waves.objective import segmentation_loss
from wavelens.internal_waves.patches import cut_patches, epoch_of_crops
from wavelens.internal_waves.settings import Settings
from wavelens.internal_waves.train import train
from wavelens.models.storage import StoredModel
from wavelens.training import loop
from wavelens.training.loop import Callbacks

BRIEF = Settings(epochs=1, crops_per_epoch=16, crop_px=64, fine_tuning_rate=0.04)


def split_as(scenes, **counts):
    sides = [side for side, count in counts.items() for _ in range(count)]
    return scenes[: len(sides)].assign(split=sides)


@pytest.mark.slow
def test_a_new_network_finds_crests_it_has_not_seen(scenes, store, quick, tmp_path):
    scenes = split_as(scenes, train=14, validation=4, test=6)
    train(scenes, store, quick, None)[0].save(tmp_path)
    metrics = evaluate(StoredModel.load(tmp_path), scenes[-6:], store, tmp_path)
    assert metrics["wave_iou"] > 0.7
    assert metrics["false_alarm_share"] < 0.001
    with Image.open(tmp_path / "gallery.png") as gallery:
        assert gallery.width > 600


def test_no_scenes_give_no_scores(model, scenes, store, tmp_path):
    assert evaluate(model, scenes[:0], store, tmp_path) == {}


def test_a_resumed_training_ends_where_an_unbroken_one_does(
    scenes, store, quick, tmp_path, monkeypatch
):
    monkeypatch.setattr(loop, "CHECKPOINT_INTERVAL_S", 0)
    scenes = split_as(scenes, train=3, validation=3)
    settings = replace(quick, epochs=3, crops_per_epoch=12, simulated_share=0.3)
    train(scenes, store, settings, None, Callbacks(tmp_path / "checkpoint", lambda epoch: True))
    resumed, _ = train(scenes, store, settings, None, Callbacks(tmp_path / "checkpoint"))
    unbroken, _ = train(scenes, store, settings, None)
    torch.testing.assert_close(resumed.weights, unbroken.weights, atol=0, rtol=0)


@pytest.mark.slow
def test_a_handful_of_scenes_is_cross_validated_from_the_built_in_model(model, scenes, store):
    few = split_as(scenes, train=4)
    trained, history = train(few, store, replace(BRIEF, width=8), model)
    assert trained.card["settings"]["width"] == model.card["settings"]["width"]
    assert set(trained.card["out_of_fold"]) == set(few.digest)
    assert history[0].validation_error < 0.4


@pytest.mark.slow
def test_a_training_that_does_harm_leaves_the_built_in_weights(model, scenes, store):
    few = split_as(scenes, train=3, validation=3)
    trained, _ = train(few, store, replace(BRIEF, fine_tuning_rate=30), None)
    assert trained.card["moved_share"] == 0
    torch.testing.assert_close(trained.weights, model.weights, check_dtype=False)


def test_a_model_with_more_false_crests_than_the_built_in_one_is_not_promoted(model, scenes, store):
    bias = "decoder.head.0.bias"
    eager = replace(model, weights=model.weights | {bias: model.weights[bias] + 12})
    decision = decide(score(eager, split_as(scenes, test=8), store), None, PromotionSettings())
    assert not decision.promote


def test_training_needs_a_labelled_wave_or_simulated_ones(scenes, store, quick):
    with pytest.raises(WavelensError, match="No scene has a wave"):
        train(scenes[scenes["wave_share"] == 0], store, quick, None)


@pytest.mark.parametrize("with_waves", [True, False], ids=["labelled", "drawn on"])
def test_labels_lie_on_their_crests(with_waves, scenes, store):
    own = scenes[(scenes.wave_share > 0) == with_waves][:4]
    patches = cut_patches(store.examples(own, 75), 4, 128)
    crops = list(epoch_of_crops(patches, Settings(crop_px=128, simulated_share=1e-9), 40, 0))
    steps = [
        abs(crop.contrast[crop.label >= WAVE].mean() - crop.contrast[crop.label == SEA].mean())
        for crop in crops
        if (crop.label >= WAVE).any()
    ]
    # Drawn crests may be faint or dark. A label in the wrong place would give about 0.01.
    assert np.median(steps) > (0.4 if with_waves else 0.1)
    assert with_waves or 8 < len(steps) < 24


def test_the_loss_sees_false_alarms_and_misses_but_not_ignored_pixels():
    label = torch.tensor([SEA, WAVE, CREST, IGNORED])

    def loss(*signs):
        return float(segmentation_loss(20.0 * torch.tensor(signs), label, skeleton_weight=0.5))

    assert loss(-1, 1, 1, 1) == pytest.approx(0, abs=1e-6)
    assert loss(1, 1, 1, 1) > 1
    assert loss(-1, 1, -1, 1) - loss(-1, -1, 1, 1) == pytest.approx(0.5 / 2, abs=1e-4)


@pytest.mark.parametrize(
    "change", [{"width": 15}, {"depths": (1, 1)}, {"crop_px": 100}, {"simulated_share": np.nan}]
)
def test_an_impossible_setting_is_named(quick, change):
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(quick, **change)
