"""Scenes and masks as other programs save them."""

import numpy as np
import pytest
import rasterio
import xarray as xr
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.enums import Resampling
from sar_files import (
    GEOD,
    PRODUCT,
    arcs,
    control_points,
    speckle,
    swath,
    utm,
    write_safe,
    write_tiff,
)
from scipy import ndimage

from wavelens.errors import BadFileError
from wavelens.sar.contrast import local_contrast
from wavelens.sar.georeference import at_sea_level
from wavelens.sar.labels.masks import read_mask
from wavelens.sar.scene import list_scenes, read_scene, scene_name

WAVES = arcs((96, 128), 0, [-20, 4, 24])
POWER = ((speckle(WAVES.shape) * (1 + 0.6 * WAVES) / 900) ** 2).astype("f4")
NOISE = (np.random.default_rng(1).gamma(30, 1e-3 / 30, WAVES.shape)).astype("f4")
ROWS, COLUMNS = np.indices(WAVES.shape) + 0.5
PLACES = swath(COLUMNS, ROWS, 75)


def two_bands(path, *names):
    with rasterio.open(path, "w", "GTiff", 128, 96, 2, dtype="float32", **utm(75)) as tif:
        tif.write(np.array([NOISE, POWER]))
        tif.descriptions = names or (None, None)
    return path


def with_world_file(path):
    Image.fromarray(
        (np.sqrt(POWER) * 600).clip(0, 255).astype("u1").repeat(3, 0).repeat(3, 1)
    ).save(path)
    path.with_suffix(".pgw").write_text("25\n0\n0\n-25\n600012.5\n2199987.5\n")
    path.with_suffix(".prj").write_text(CRS.from_epsg(32650).to_wkt(version="WKT1_ESRI"))
    return path


def netcdf_grid(path):
    degrees = {"lat": 19 - ROWS[:, 0] * 75 / 110_690, "lon": 118 + COLUMNS[0] * 75 / 105_290}
    axes = {
        k: (k, v, {"units": f"degrees_{'north' if k == 'lat' else 'east'}"})
        for k, v in degrees.items()
    }
    bands = {"incidence": NOISE, "sigma0_vh": NOISE, "sigma0_vv": POWER}
    xr.Dataset({k: (("lat", "lon"), v) for k, v in bands.items()}, axes).to_netcdf(path)
    return path


def dimap(path):
    def envi(file, pixels):
        file.parent.mkdir(parents=True, exist_ok=True)
        pixels.astype(">f4").tofile(file.with_suffix(".img"))
        lines, samples = pixels.shape
        file.with_suffix(".hdr").write_text(
            f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = 1\ndata type = 4\n"
            "interleave = bsq\nbyte order = 1\nheader offset = 0\n"
        )

    for name, pixels in {"Sigma0_VH": NOISE, "Sigma0_VV": POWER}.items():
        envi(path.with_suffix(".data") / name, pixels)
    for name, degrees in zip(("longitude", "latitude"), PLACES, strict=True):
        envi(path.with_suffix(".data") / "tie_point_grids" / name, degrees[::19, ::21])
    path.write_text(
        "<Dimap_Document><Tie_Point_Grid_Info><TIE_POINT_GRID_NAME>latitude</TIE_POINT_GRID_NAME>"
        "<OFFSET_X>0.5</OFFSET_X><OFFSET_Y>0.5</OFFSET_Y><STEP_X>21</STEP_X><STEP_Y>19</STEP_Y>"
        "</Tie_Point_Grid_Info></Dimap_Document>"
    )
    return path


def aws_folder(path):
    safe = write_safe(path.parent, np.sqrt(POWER) * 900, 75)
    for file in list(safe.glob("*/s1a-*")):
        file.rename(file.with_stem(f"iw-{file.name.split('-')[3]}"))
    return safe.rename(safe.with_suffix(""))


SCENES = {
    "named.tif": lambda path: two_bands(path, "Sigma0_VH", "Sigma0_VV"),
    "unnamed.tif": two_bands,
    "hundredths.tif": lambda path: write_tiff(
        path, (1000 * np.log10(POWER)).astype("i2"), **utm(75)
    ),
    "world.png": with_world_file,
    "grid.nc": netcdf_grid,
    "snap.dim": dimap,
    "aws": aws_folder,
}


@pytest.mark.parametrize("name", SCENES)
def test_each_kind_of_scene_keeps_its_waves_and_its_place(name, tmp_path):
    path = SCENES[name](tmp_path / name)
    assert list_scenes([tmp_path]) == [path]
    scene = read_scene(path, 75)
    assert (scene.pixels.shape, bool(scene.georeference)) == (WAVES.shape, True)
    contrast, clean = local_contrast(scene.pixels, scene.eight_bit), local_contrast(POWER, False)
    assert np.corrcoef(contrast.ravel(), clean.ravel())[0, 1] > 0.97


def test_a_netcdf_swath_is_placed_by_its_own_arrays(tmp_path):
    units = {"lon": "degrees_east", "lat": "degrees_north"}
    places = {k: (("y", "x"), v, {"units": units[k]}) for k, v in zip(units, PLACES, strict=True)}
    xr.Dataset({"Sigma0_VV": (("y", "x"), POWER)}, places).to_netcdf(tmp_path / "a.nc")
    scene = read_scene(tmp_path / "a.nc", 75)
    row, column = np.unravel_index(scene.pixels.argmax(), scene.pixels.shape)
    brightest = np.array([[degrees.flat[POWER.argmax()] for degrees in PLACES]])
    assert scene.georeference.distances_m(np.array([[column, row]]) + 0.5, brightest) < 75


def test_scenes_on_aws_get_distinct_names(tmp_path):
    assert scene_name(tmp_path / PRODUCT / "measurement/iw-vv.tiff") == f"{PRODUCT}_iw-vv"


@pytest.mark.parametrize("pixel_m", [75, 30])
def test_an_untagged_border_is_no_data(pixel_m, tmp_path):
    decibels = np.where(COLUMNS < 32, -9999, 10 * np.log10(POWER)).astype("f4")
    pixels = read_scene(write_tiff(tmp_path / "a.tif", decibels, **utm(pixel_m)), 75).pixels
    assert np.isnan(pixels).mean() == pytest.approx(0.27, abs=0.03)
    assert np.nanmin(pixels) > -30


def test_overviews_do_not_stand_in_for_averaging(tmp_path):
    path = write_tiff(tmp_path / "a.tif", speckle((512, 512), 1).astype("f4"), **utm(75 / 8))
    averaged = read_scene(path, 75).pixels
    with rasterio.open(path, "r+") as tif:
        tif.build_overviews([2, 4, 8], Resampling.nearest)
    np.testing.assert_array_equal(read_scene(path, 75).pixels, averaged)


def test_control_points_on_high_land_are_brought_down_to_the_sea():
    def raised(point, height_m=300):
        """As far from the radar as the point at sea level is."""
        lon, lat = swath(point.col + height_m / np.tan(np.radians(35)) / 10, point.row, 10)
        return GroundControlPoint(point.row, point.col, float(lon), float(lat), height_m)

    sea = control_points((1000, 2000), 10)
    lowered = at_sea_level(list(map(raised, sea)), [35] * len(sea))
    assert max(GEOD.inv(a.x, a.y, b.x, b.y)[2] for a, b in zip(sea, lowered, strict=True)) < 5


def layer(colour, alpha):
    return Image.fromarray(np.dstack([np.full((*WAVES.shape, 3), colour), alpha]).astype("u1"))


def on_blue():
    picture = Image.fromarray(WAVES.astype("u1")).convert("P")
    picture.putpalette([68, 1, 84, 253, 231, 37])
    return picture


SOFT = ndimage.gaussian_filter(255.0 * WAVES, 0.6)
MASKS = {
    "black.png": layer(0, 255 * WAVES),
    "white.png": layer(255, SOFT),
    "soft.png": Image.fromarray(SOFT.astype("u1")),
    "palette.png": on_blue(),
    "red.jpg": Image.fromarray(np.dstack([200 * WAVES, 0 * WAVES, 0 * WAVES]).astype("u1")),
    "minus.tif": Image.fromarray(np.where(~WAVES & (COLUMNS < 9), -1, WAVES).astype("i4")),
}


@pytest.fixture
def scene(tmp_path):
    return read_scene(write_tiff(tmp_path / "image.tif", POWER, **utm(75)), 75)


@pytest.mark.parametrize("name", MASKS)
def test_each_kind_of_mask_gives_its_strokes(name, scene, tmp_path):
    MASKS[name].save(tmp_path / name)
    assert (read_mask(tmp_path / name, scene).waves != WAVES).sum() < 0.1 * WAVES.sum()


def test_a_picture_is_no_mask(scene, tmp_path):
    Image.fromarray((np.sqrt(POWER) * 600).clip(0, 255).astype("u1")).save(tmp_path / "a.png")
    with pytest.raises(BadFileError, match="not a two-valued mask"):
        read_mask(tmp_path / "a.png", scene)


def test_a_mask_from_another_place_is_refused(scene, tmp_path):
    path = write_tiff(tmp_path / "mask.tif", WAVES.astype("u1"), **utm(75, east=601_000))
    with pytest.raises(BadFileError, match=r"1\.0 km from its image"):
        read_mask(path, scene)
