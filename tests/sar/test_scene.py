import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from rasterio.control import GroundControlPoint
from real_files import real_data
from sar_files import PRODUCT, speckle, swath, utm, write_envisat, write_safe, write_tiff

from wavelens.errors import BadFileError
from wavelens.sar.scene import read_scene, scene_name

pytestmark = pytest.mark.filterwarnings("error")

GREY = speckle((64, 96)).clip(1, 255).astype(np.uint8)
FORMATS = ["scene.png", "scene.jpg", "scene.tif", "scene.N1", "scene.zip"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    for name in FORMATS[:2]:
        Image.fromarray(GREY).save(folder / name)
    write_tiff(folder / "scene.tif", GREY, **utm(75))
    write_envisat(folder / "scene.N1", GREY, 75)
    shutil.make_archive(folder / "scene", "zip", folder, write_safe(folder, GREY, 75).name)
    return folder


@pytest.mark.parametrize("name", [*FORMATS, f"{PRODUCT}.SAFE", f"{PRODUCT}.SAFE/manifest.safe"])
def test_each_format_gives_its_pixels(whole, name):
    error = np.abs(read_scene(whole / name, 75).pixels - GREY).mean()
    assert error < (8 if name.endswith("jpg") else 0.01)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("scene.N1", datetime(2005, 6, 21, 2, 10, 33, 500000, UTC)),
        ("scene.zip", datetime(2019, 3, 23, 11, 45, 17, 250000, UTC)),
    ],
)
def test_products_give_their_time_and_place(whole, name, time):
    scene = read_scene(whole / name, 75)
    assert scene.time == time
    place = scene.georeference.locate(np.array([[40.0, 30.0]]))[0]
    assert place == pytest.approx(swath(40, 30, 75), abs=1e-4)


def test_a_product_has_one_name_however_it_is_given():
    ends = (".SAFE", ".zip", ".SAFE.zip", ".SAFE/manifest.safe")
    assert {scene_name(Path(PRODUCT + end)) for end in ends} == {PRODUCT}


def test_time_comes_from_a_name(tmp_path):
    scene = read_scene(write_tiff(tmp_path / "sulu_20190220T214111.tif", GREY), 75)
    assert scene.time == datetime(2019, 2, 20, 21, 41, 11, tzinfo=UTC)


def test_a_georeferenced_scene_is_averaged_to_the_pixel_size(tmp_path):
    fine = speckle((90, 120)).astype(np.float32)
    scene = read_scene(write_tiff(tmp_path / "a.tif", fine, **utm(25)), 75)
    np.testing.assert_allclose(scene.pixels, fine.reshape(30, 3, 40, 3).mean((1, 3)), rtol=1e-5)
    assert scene.georeference.profile["transform"] == utm(75)["transform"]


def test_a_plain_image_is_resampled_only_when_its_pixel_size_is_given(whole):
    assert read_scene(whole / "scene.png", 75).pixels.shape == (64, 96)
    assert read_scene(whole / "scene.png", 75, 150).pixels.shape == (128, 192)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA", "I;16"])
def test_picture_modes_give_the_same_grey(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    np.testing.assert_allclose(read_scene(tmp_path / "a.png", 75).pixels, GREY)


def test_no_data_is_found_flagged_or_not(tmp_path):
    pixels = GREY.astype(np.float32)
    pixels[:, :10], pixels[30:34, 50:54], pixels[5, 80], pixels[50, 60] = 0, -9999, np.inf, 0
    missing = np.isnan(read_scene(write_tiff(tmp_path / "a.tif", pixels, nodata=-9999), 75).pixels)
    assert missing[:, :10].all()
    assert missing[:, 12:].sum() == 17  # a lone zero is dark sea


def test_calm_sea_clipped_to_black_is_not_a_border(tmp_path):
    faded = (GREY * np.linspace(-0.3, 1, 96).clip(0)).astype(np.uint8)
    assert np.isfinite(read_scene(write_tiff(tmp_path / "a.tif", faded), 75).pixels).all()


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_off_file_is_refused(whole, tmp_path, name):
    data = (whole / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(BadFileError, match="download it again"):
        read_scene(tmp_path / name, 75)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(FORMATS), st.integers(0, 2600), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused(whole, name, position, junk):
    data = bytearray((whole / name).read_bytes())
    data[position : position + len(junk)] = junk
    (whole / f"damaged_{name}").write_bytes(data)
    try:
        assert read_scene(whole / f"damaged_{name}", 75).pixels.ndim == 2
    except BadFileError as error:
        assert "\n" not in str(error)  # noqa: PT017 (either outcome is right)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tif", b"", "empty"),
        ("a.tif", b'<VRTDataset rasterXSize="64" rasterYSize="64"/>', "not a GeoTIFF"),
        ("a.zip", b"PK\5\6" + bytes(18), "no Sentinel-1 GRD image"),
        ("a.SAFE", None, "no such file"),
        ("a.png", None, "no such file"),
    ],
)
def test_what_is_no_scene_is_refused(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(BadFileError, match=cause):
        read_scene(tmp_path / name, 75)


def test_gdal_is_kept_from_side_files(tmp_path):
    path = write_tiff(tmp_path / "a.tif", np.full((64, 64), 9, np.uint8))
    write_tiff(tmp_path / "a.tif.ovr", np.full((32, 32), 200, np.uint8))
    assert read_scene(path, 75, 37.5).pixels.max() == 9


@pytest.mark.parametrize(
    ("pixels", "profile", "cause"),
    [
        (GREY.astype(np.complex64), {}, "not SLC"),
        (np.ones((4100, 4100), np.uint8), utm(150), "over the limit"),
        (GREY, utm(1), "under 16"),
        (GREY, {"crs": "EPSG:4326", "transform": utm(75)["transform"]}, "on the Earth"),
        (GREY, {"crs": "EPSG:4326", "gcps": [GroundControlPoint(0, 0, 1, 1)]}, "on the Earth"),
    ],
)
def test_an_unusable_raster_is_refused(tmp_path, pixels, profile, cause):
    with pytest.raises(BadFileError, match=cause):
        read_scene(write_tiff(tmp_path / "a.tif", pixels, **profile), 75)


def test_a_small_file_that_claims_to_be_vast_is_refused(tmp_path):
    layout = {"dtype": "uint8", "tiled": True, "sparse_ok": True, **utm(1)}
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", 50_000, 50_000, 1, **layout).close()
    with pytest.raises(BadFileError, match="over the limit"):
        read_scene(tmp_path / "a.tif", 75)


def test_a_real_zero_border_is_no_data():
    scene = read_scene(real_data("sar/s1_iw_vv_gcps.tiff"), 300)
    assert 0.005 < np.isnan(scene.pixels).mean() < 0.1
    assert np.nanmin(scene.pixels) > 0
