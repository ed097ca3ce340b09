"""Which scenes show the same sea, and so must stay on one side of the split."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wavelens.common.arrays import Array, Floats
from wavelens.errors import WavelensError
from wavelens.sar.scene import Scene

SIDES = ("train", "validation", "test")
TEST_SHARE = 0.15
VALIDATION_SHARE = 0.1
THUMBNAIL_PX = 16
SAME_PICTURE = 0.93  # correlation of thumbnails
ADJOINING_DEG = 0.002
# As in a_tile3, a_r1_c2, a_x0_y512, a_0_512, "a copy" and "a (1)".
_PART_OF = re.compile(
    r"([ _.-]+((tile|patch|crop|chip|part|copy)([ _-]?\d+)*|(r|row|x|y|c|col)[ _-]?\d+|\(\d+\)))+$"
    r"|(_(0|[1-9]\d*)){2}$|(_\d\d){2}$",
    re.IGNORECASE,
)


def side_of(key: str) -> str:
    """The side of the split for a key, by its hash, so that it stays as other scenes arrive."""
    draw = int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:4]) / 2**32
    if draw < TEST_SHARE:
        return "test"
    return "validation" if draw < TEST_SHARE + VALIDATION_SHARE else "train"


def traits_of(scene: Scene, contrast: Floats) -> dict[str, Array]:
    """What `split` tells a scene's relatives by."""
    picture = Image.fromarray(np.nan_to_num(contrast))
    thumbnail = np.array(picture.resize((THUMBNAIL_PX,) * 2, Image.Resampling.BOX))
    thumbnail -= thumbnail.mean()
    corners = np.array([[0.0, 0], [0, 1], [1, 1], [1, 0]]) * contrast.shape[::-1]
    return {
        "day": np.array(f"{scene.time:%Y-%m-%d}" if scene.time else ""),
        "thumbnail": thumbnail / (np.linalg.norm(thumbnail) + np.float32(1e-9)),
        "corners": scene.georeference.locate(corners) if scene.georeference else 0 * corners,
    }


def split(scenes: pd.DataFrame) -> pd.DataFrame:
    """Each scene's `acquisition`, which its tiles and copies share, and its `split`.

    A group takes the side nearest to training that any of its members has. So a copy that
    arrives later never moves what a model has learnt into the test.
    """
    keys = scenes.day.where(scenes.day != "", scenes.scene.str.replace(_PART_OF, "", regex=True))
    numbers = np.arange(len(scenes))
    first_of_key = pd.Series(numbers, keys.index).groupby(keys).transform("first").to_numpy()
    links = np.hstack([(numbers, first_of_key), *_copies(scenes), *_adjoining(scenes)])
    graph = coo_array((np.ones(links.shape[1]), links), shape=(len(scenes),) * 2)
    group = connected_components(graph, directed=False)[1]
    rank = keys.map(side_of).map(SIDES.index).groupby(group).transform("min")
    return pd.DataFrame(
        {"acquisition": keys.groupby(group).transform("min"), "split": np.array(SIDES)[rank]}
    )


def with_test_list(scenes: pd.DataFrame, listed: Sequence[str]) -> pd.DataFrame:
    """The scenes with just the `listed` ones as the test.

    Their tiles and copies are left out of training, as the side `guard`.
    """
    if not listed:
        return scenes
    known = set(scenes.scene)
    names = {name if name in known else Path(name).stem for name in listed}
    if unknown := names - known:
        raise WavelensError(f"internal_waves.test_scenes names {min(unknown)}, which is no scene.")
    is_test = scenes.scene.isin(names)
    related = scenes.acquisition.isin(scenes.acquisition[is_test])
    others = scenes.split.replace("test", "train")
    return scenes.assign(split=others.mask(related, "guard").mask(is_test, "test"))


def _copies(scenes: pd.DataFrame) -> Iterator[Array]:
    """Pairs that look the same, whatever their format, grey scale, size or orientation."""
    thumbnails = np.stack(scenes.thumbnail.tolist())
    turned = (np.rot90(x, n, (1, 2)) for x in (thumbnails, thumbnails.mT) for n in range(4))
    own = thumbnails.reshape(len(scenes), -1)
    for others in (each.reshape(own.shape) for each in turned):
        for first in range(0, len(own), 1024):
            rows, columns = np.nonzero(own[first : first + 1024] @ others.T > SAME_PICTURE)
            yield np.array([rows + first, columns])


def _adjoining(scenes: pd.DataFrame) -> Iterator[Array]:
    """Undated scenes that lie edge to edge. Repeat passes cover each other instead."""
    footprints = pd.Series(shapely.polygons(np.stack(scenes.corners.tolist())))
    undated = (scenes.day == "").to_numpy() & shapely.is_valid(footprints.to_numpy())
    numbers = np.flatnonzero(undated & ~footprints.duplicated(keep=False))
    shapes = footprints.to_numpy()[numbers]
    pairs = shapely.STRtree(shapes).query(shapes, "dwithin", ADJOINING_DEG)
    first, second = shapes[pairs]
    size, other_size = shapely.area(first), shapely.area(second)
    apart = shapely.area(shapely.intersection(first, second)) < 0.55 * size
    yield numbers[pairs[:, apart & np.isclose(size, other_size, rtol=0.01, atol=0)]]
