from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from wavelens.errors import WavelensError
from wavelens.internal_waves.crops import CropSampler
from wavelens.internal_waves.evaluate import evaluate
from wavelens.internal_waves.network import CREST, IGNORED, SEA, WAVE, segmentation_loss
from wavelens.internal_waves.patches import cut_patches
from wavelens.internal_waves.train import train
from wavelens.models.storage import StoredModel


def test_a_saved_model_finds_crests_it_has_not_seen(model, scenes, store, tmp_path):
    model.save(tmp_path)
    held_out = scenes[scenes["split"] != "train"]
    metrics = evaluate(StoredModel.load(tmp_path), held_out, store, tmp_path)
    assert metrics["wave_iou"] > 0.7
    assert metrics["false_alarm_share"] < 0.001
    with Image.open(tmp_path / "gallery.png") as gallery:
        assert gallery.width > 600


def test_no_scenes_give_no_scores(model, scenes, store, tmp_path):
    assert evaluate(model, scenes[:0], store, tmp_path) == {}


def test_training_on_from_a_model_keeps_it_and_is_repeatable(model, scenes, store, quick, tmp_path):
    model.save(tmp_path)
    few = scenes[scenes["split"] == "train"][:3]
    settings = replace(quick, width=8, crops_per_epoch=8, learning_rate=1e-4)
    (first, history), (second, _) = (
        train(few, store, settings, StoredModel.load(tmp_path)) for _ in range(2)
    )
    assert history[0].validation_error < 0.4
    assert first.card["settings"]["width"] == quick.width
    torch.testing.assert_close(first.weights, second.weights, atol=0, rtol=0)


def test_training_needs_a_wave(scenes, store, quick):
    with pytest.raises(WavelensError, match="No training scene has a wave"):
        train(scenes[scenes["wave_share"] == 0], store, quick, None)


def test_augmented_labels_stay_on_their_crests(scenes, store, quick):
    settings = replace(quick, look_alike_share=0.5, wave_crop_share=1)
    patches = cut_patches(store.examples(scenes[:4], 75), 4, settings)
    contrast, label = CropSampler(patches, settings).batch(32)
    for crop, labels in zip(contrast, label, strict=True):
        assert crop[labels >= WAVE].mean() > crop[labels == SEA].mean() + 0.4


def test_the_loss_sees_false_alarms_and_misses_but_not_ignored_pixels():
    label = torch.tensor([SEA, WAVE, CREST, IGNORED])

    def loss(*signs):
        return float(segmentation_loss(20 * torch.tensor(signs), label, skeleton_weight=0.5))

    assert loss(-1, 1, 1, 1) == pytest.approx(0, abs=1e-6)
    assert loss(1, 1, 1, 1) > 1
    assert loss(-1, 1, -1, 1) - loss(-1, -1, 1, 1) == pytest.approx(0.5 / 2, abs=1e-4)


@pytest.mark.parametrize(
    "change", [{"width": 15}, {"depths": (1, 1)}, {"crop_px": 100}, {"repeat_share": np.nan}]
)
def test_an_impossible_setting_is_named(quick, change):
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(quick, **change)
