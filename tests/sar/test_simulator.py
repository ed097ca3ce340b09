import math

import numpy as np
import pytest

from wavelens.sar.labels.masks import read_mask
from wavelens.sar.scene import read_scene
from wavelens.sar.simulator.canvas import Canvas
from wavelens.sar.simulator.clutter import Clutter
from wavelens.sar.simulator.files import simulate_scenes
from wavelens.sar.simulator.look_alikes import MARKS
from wavelens.sar.simulator.solitons import Packet, half_width_m, render_packet, signature
from wavelens.sar.simulator.textures import TEXTURES
from wavelens.sar.simulator.wave_fields import render_packets


def test_half_width_follows_two_layer_kdv():
    h1, h2, amplitude, c0 = 50, 300, -25, 1.3
    alpha, beta = 1.5 * c0 * (h1 - h2) / (h1 * h2), c0 * h1 * h2 / 6
    assert half_width_m(h1, h2, 25) == pytest.approx(math.sqrt(12 * beta / (alpha * amplitude)))


def test_bright_and_dark_bands_lie_1_317_half_widths_apart():
    behind = np.linspace(-3, 4, 7001)
    profile = signature(behind, dark=1)
    assert behind[[profile.argmax(), profile.argmin()]] == pytest.approx([0, 1.317], abs=0.002)
    assert profile.max() == pytest.approx(1, abs=0.002)


def clean_packet(contrast_db):
    shape = {"half_width": 3, "spacing": 30, "tightening": 0.9, "radius": 300, "half_length": 80}
    return Packet(
        heading=1, crests=3, contrast_db=contrast_db, bright=True, dark=1, raggedness=0, **shape
    )


def test_the_label_lies_on_the_bright_bands():
    change_db, contrast_db = render_packet(Canvas(256, np.random.default_rng(0)), clean_packet(4))
    label = contrast_db > 0
    assert change_db.max() == pytest.approx(4, rel=0.1)
    assert label[change_db > 3].all()
    assert change_db[label].mean() > 1.5
    assert not label[change_db < -1].any()


@pytest.mark.parametrize(("noise_db", "labelled"), [(0.3, True), (10, False)])
def test_a_label_marks_only_what_can_be_seen(noise_db, labelled):
    canvas = Canvas(256, np.random.default_rng(0))
    clutter = Clutter.of(canvas, noise_db * canvas.rng.standard_normal((256, 256), np.float32))
    _, truth = render_packets(canvas, [clean_packet(0.5)], clutter)
    assert truth.waves.any() == (truth.waves | truth.doubtful).any() == labelled


@pytest.mark.parametrize("look_alike", [*MARKS, *TEXTURES])
def test_each_look_alike_marks_the_sea_by_a_plausible_amount(look_alike):
    assert 0.3 < np.ptp(look_alike(Canvas(256, np.random.default_rng(1)))) < 40


def test_scenes_are_repeatable_marked_and_sometimes_empty(tmp_path):
    simulate_scenes(tmp_path / "a", 4, seed=3)
    simulate_scenes(tmp_path / "b", 1, seed=3)
    images = sorted((tmp_path / "a" / "images").iterdir())
    assert images[0].read_bytes() == (tmp_path / "b" / "images" / images[0].name).read_bytes()
    scenes = {image.name: read_scene(image, 75) for image in images}
    assert all(scene.simulated for scene in scenes.values())
    masks = [read_mask(tmp_path / "a" / "masks" / name, scene) for name, scene in scenes.items()]
    assert [mask.waves.any() for mask in masks] == [True, True, True, False]
