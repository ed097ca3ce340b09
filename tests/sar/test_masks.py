import numpy as np
import pytest
from PIL import Image
from sar_files import speckle, utm, write_tiff

from wavelens.errors import BadFileError
from wavelens.sar.labels.masks import read_mask
from wavelens.sar.scene import read_scene

WAVES = np.zeros((64, 96), np.uint8)
WAVES[20:26, 10:80] = 1
RED = np.dstack([128 * WAVES, 0 * WAVES, 0 * WAVES])


@pytest.fixture
def scene(tmp_path):
    return read_scene(write_tiff(tmp_path / "image.tif", speckle(WAVES.shape)), 75)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("ones.png", Image.fromarray(WAVES)),
        ("white.png", Image.fromarray(255 * WAVES)),
        ("bits.png", Image.fromarray(WAVES > 0)),
        ("red.png", Image.fromarray(RED)),
        ("palette.png", Image.fromarray(RED).quantize(2)),
        ("lossy.jpg", Image.fromarray(255 * WAVES)),
    ],
)
def test_each_way_of_drawing_a_mask(tmp_path, scene, name, picture):
    picture.save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name, scene).waves, WAVES)


def test_no_data_in_a_mask_is_no_wave(tmp_path, scene):
    values = WAVES.copy()
    values[:5] = 255
    for marked in (values, 255 * WAVES):
        path = write_tiff(tmp_path / "mask.tif", marked, nodata=255)
        np.testing.assert_array_equal(read_mask(path, scene).waves, WAVES)


def test_no_data_in_a_mask_is_left_unlabelled(tmp_path, scene):
    values = WAVES.copy()
    values[:5] = 255
    labels = read_mask(write_tiff(tmp_path / "mask.tif", values, nodata=255), scene)
    np.testing.assert_array_equal(labels.unlabelled, values == 255)


def test_a_mask_follows_its_image_to_the_pixel_size(tmp_path):
    scene = read_scene(write_tiff(tmp_path / "image.tif", speckle(WAVES.shape), **utm(37.5)), 75)
    mask = read_mask(write_tiff(tmp_path / "mask.tif", WAVES), scene)
    np.testing.assert_array_equal(mask.waves, WAVES[::2, ::2])


@pytest.mark.parametrize(
    ("values", "cause"),
    [(WAVES[:50], "96 x 50"), (1 - WAVES, "inverted"), (WAVES + WAVES[:, ::-1], "holds 1, 2")],
)
def test_a_wrong_mask_is_refused(tmp_path, scene, values, cause):
    with pytest.raises(BadFileError, match=cause):
        read_mask(write_tiff(tmp_path / "mask.tif", values), scene)
