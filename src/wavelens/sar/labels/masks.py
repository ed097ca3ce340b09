"""Users' wave masks: strokes of one colour on black or on nothing, or one value among zeros."""

from pathlib import Path

import numpy as np
from PIL import Image
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader
from scipy import ndimage

from wavelens.common.arrays import Array, Flags
from wavelens.errors import BadFileError
from wavelens.sar.georeference import Georeference, MapGrid, read_georeference
from wavelens.sar.labels.shapes import Labels
from wavelens.sar.rasters import colour_bands, open_raster, palette
from wavelens.sar.scene import Scene

MAX_MASK_BYTES = 2**31
INVERTED_SHARE = 0.8  # crossing packets of broad bands can cover half a small scene
MOST_CLASSES = 32  # whole values up to this are classes, not shades
SHADED_SHARE = 0.05  # of the strokes, that may be solid areas of a middle shade
FARTHEST_PX, FARTHEST_CONTROL_M = 2, 1500  # that a mask's corners may lie from its image's
NODES = 64  # along each side, at which one grid is found on another
TWO_VALUES = "Save it with 0 (black) for the sea and one other value for waves"


def read_mask(path: Path, scene: Scene) -> Labels:
    """The mask on the scene's grid. It is drawn on the image's file, or is `segment`'s own."""
    with open_raster(path) as raster:
        own = read_georeference(raster)
        same_grid = raster.shape in (scene.file_shape, scene.pixels.shape)
        if not (same_grid or (scene.georeference and isinstance(own, MapGrid))):
            height, width = scene.file_shape
            cause = f"it is {raster.width} x {raster.height} pixels, its image {width} x {height}"
            raise BadFileError(path, cause, "Draw the mask at the image's size")
        depth = raster.count * np.dtype(raster.dtypes[0]).itemsize
        if raster.width * raster.height * depth > MAX_MASK_BYTES:
            raise BadFileError(path, "it unpacks to over 2 GiB", "Save it as one 8-bit band")
        if same_grid and own:
            _require_same_place(path, own, raster.shape, scene)
        waves = _strokes(path, _ink(raster), lossy=raster.driver == "JPEG")
        unlabelled = _no_data(raster)

    if waves.mean() > INVERTED_SHARE:
        raise BadFileError(path, "most of it is marked as waves, so it seems inverted", TWO_VALUES)
    if own and not same_grid:
        return _from_map(path, own, Labels(waves, unlabelled), scene)
    return Labels(*(_resized(layer, scene.pixels.shape) for layer in (waves, unlabelled)))


def _resized(layer: Flags, shape: tuple[int, int]) -> Flags:
    picture = Image.fromarray(layer.view(np.uint8) * np.uint8(255))
    return np.asarray(picture.resize(shape[::-1], Image.Resampling.BOX)) > 127


def _from_map(path: Path, own: Georeference, labels: Labels, scene: Scene) -> Labels:
    """From another grid, as `segment` writes for a swath. What it does not cover is unlabelled."""
    assert scene.georeference is not None
    height, width = scene.pixels.shape
    y, x = np.mgrid[0.5 : height - 0.5 : NODES * 1j, 0.5 : width - 0.5 : NODES * 1j]
    places = scene.georeference.locate(np.column_stack([x.ravel(), y.ravel()]))
    nodes = np.nan_to_num(own.positions_of(places, labels.waves.shape), nan=-9).astype(np.float32)
    zoom = height / NODES, width / NODES
    indices = [ndimage.zoom(a.reshape(x.shape) - 0.5, zoom, order=1) for a in nodes.T[::-1]]
    waves, unlabelled = (
        ndimage.map_coordinates(layer, indices, order=0, mode="grid-constant", cval=outside)
        for layer, outside in ((labels.waves, False), (labels.unlabelled, True))
    )
    if unlabelled.all():
        raise BadFileError(path, "it covers no part of its image", "Pair it with its own image")
    return Labels(waves, unlabelled)


def _no_data(raster: DatasetReader) -> Flags:
    """Negative, NaN or marked as such. Zero is sea, even where a program calls it no-data."""
    values = raster.read(1)
    missing: Flags = ~(values >= 0)
    if raster.nodata and _marks_no_data(values, raster.nodata):
        missing |= values == raster.nodata
    if raster.mask_flag_enums[0] == [MaskFlags.per_dataset]:  # a mask that is not transparency
        missing |= (raster.read_masks(1) == 0) & (values == 0)
    return missing


def _require_same_place(
    path: Path, own: Georeference, shape: tuple[int, int], scene: Scene
) -> None:
    if not scene.georeference:
        return
    corners = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    apart_m = own.distances_m(
        corners * shape[::-1], scene.georeference.locate(corners * scene.pixels.shape[::-1])
    )
    on_maps = isinstance(own, MapGrid) and isinstance(scene.georeference, MapGrid)
    if not apart_m.max() <= (FARTHEST_PX * scene.pixel_size_m if on_maps else FARTHEST_CONTROL_M):
        cause = f"its georeferencing puts it {apart_m.max() / 1000:.1f} km from its image"
        raise BadFileError(path, cause, "Pair it with its own image, or save it on that one's grid")


def _ink(raster: DatasetReader) -> Array:
    """How much is drawn on each pixel. What is marked as no data has none."""
    values, alpha = raster.read(colour_bands(raster)).max(axis=0), None
    if (colours := palette(raster)) is not None:
        brightness, alpha = colours[:, :3].max(axis=1)[values], colours[:, 3][values]
        # With no black to tell the sea by, the first colour is the background.
        values = values if brightness.all() else brightness
    elif ColorInterp.alpha in raster.colorinterp:
        alpha = raster.read(raster.colorinterp.index(ColorInterp.alpha) + 1)
    elif raster.nodata is not None and _marks_no_data(values, raster.nodata):
        values[values == raster.nodata] = 0
    values[~(values > 0)] = 0
    if alpha is None or alpha.min() == alpha.max() > 0:
        return np.asarray(values)
    # On a mostly clear layer the strokes are all there is, whatever their colour.
    return np.asarray(alpha if np.mean(alpha > 0) < 0.5 else np.where(alpha > 0, values, 0))


def _marks_no_data(values: Array, nodata: float) -> bool:
    """Some programs declare 255 to be no-data in every file, even where it is the waves' value."""
    return nodata != 255 or bool(((values != 0) & (values != nodata)).any())


def _strokes(path: Path, ink: Array, lossy: bool) -> Flags:
    """Anti-aliasing and JPEG leave shades around each stroke, but no solid area of a middle one."""
    levels = np.unique(ink[ink > 0])
    if not len(levels) or (lossy and levels[-1] <= MOST_CLASSES):
        return np.zeros(ink.shape, bool)
    if len(levels) == 1:
        return ink > 0
    full = np.quantile(ink[ink > levels[-1] / 2], 0.75)
    strokes: Flags = ink >= full / 2
    middle = (ink > (0.2 * full if lossy else 0)) & (ink < 0.7 * full)
    classes = levels[-1] <= MOST_CLASSES and (levels % 1 == 0).all()
    grey_sea = middle.sum() > (~strokes).sum() / 2
    if (
        classes
        or grey_sea
        or ndimage.minimum_filter(middle, 4).sum() > SHADED_SHARE * strokes.sum()
    ):
        listed = ", ".join(f"{level:g}" for level in levels[:4]) + ", ..." * (len(levels) > 4)
        raise BadFileError(path, f"it is not a two-valued mask (it holds {listed})", TWO_VALUES)
    return strokes
