"""Labelled scenes: pairing images with masks, checking them, and splitting them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wavelens.arrays import Flags, Floats
from wavelens.errors import BadFileError, Fault, split_faults
from wavelens.internal_waves.settings import PIXEL_SIZE_M
from wavelens.parallel import parallel_map
from wavelens.progress import track
from wavelens.sar.contrast import local_contrast
from wavelens.sar.masks import read_mask
from wavelens.sar.scene import Scene, read_scene, scene_name, scenes_in

COLUMNS = {
    **dict.fromkeys(("scene", "image", "mask", "split"), "str"),
    "simulated": "bool",
    "wave_share": "float64",
}
TEST_SHARE = 0.15
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Example:
    name: str
    contrast: Floats  # NaN where there is no data
    waves: Flags


def split_of(scene: str) -> str:
    """Decided by the name alone, so that a scene never changes side as others arrive."""
    draw = int.from_bytes(hashlib.sha256(scene.encode(errors="replace")).digest()[:4]) / 2**32
    if draw < TEST_SHARE:
        return "test"
    return "validation" if draw < TEST_SHARE + VALIDATION_SHARE else "train"


def index_scenes(raw_sar: Path) -> tuple[pd.DataFrame, list[Fault]]:
    """A row for each usable pair, and a fault for each of the rest."""
    images, masks = files_by_scene(raw_sar / "images"), files_by_scene(raw_sar / "masks")
    pairs, faults = [], []
    for name in sorted(images.keys() | masks.keys()):
        if len(images[name]) == len(masks[name]) == 1:
            pairs.append((images[name][0], masks[name][0]))
        else:
            faults.append(_pairing_fault(images[name], masks[name]))
    rows, unreadable = split_faults(parallel_map(partial(_row, raw_sar), pairs, "Checking scenes"))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS), faults + unreadable


def load_examples(scenes: pd.DataFrame, raw_sar: Path, pixel_size_m: float) -> Iterator[Example]:
    """The rows of an index, one at a time, as the model sees them."""
    for row in track(scenes.itertuples(), "Reading scenes", len(scenes)):
        scene, waves = read_pair(raw_sar / row.image, raw_sar / row.mask, pixel_size_m)
        yield Example(row.scene, local_contrast(scene.pixels, scene.eight_bit), waves)


def files_by_scene(folder: Path) -> defaultdict[str, list[Path]]:
    files = defaultdict(list)
    for path in scenes_in(folder):
        files[scene_name(path)].append(path)
    return files


def _pairing_fault(images: list[Path], masks: list[Path]) -> Fault:
    if not masks:
        remedy = "Add one of the same stem to masks/, all black if the scene holds no wave"
        return Fault(str(images[0]), "it has no mask", remedy)
    if not images:
        return Fault(str(masks[0]), "it has no image", "Add one of the same stem to images/")
    first, second, *_ = images if len(images) > 1 else masks
    return Fault(str(first), f"{second.name} has the same stem", "Remove or rename one of them")


def read_pair(image: Path, mask: Path, pixel_size_m: float) -> tuple[Scene, Flags]:
    scene = read_scene(image, pixel_size_m)
    valid = np.isfinite(scene.pixels)
    if not valid.any() or np.nanmin(scene.pixels) == np.nanmax(scene.pixels):
        raise BadFileError(image, "it is blank or all no-data", "Remove it, or export it again")
    return scene, read_mask(mask, scene) & valid


def _row(raw_sar: Path, pair: tuple[Path, Path]) -> dict[str, Any] | Fault:
    image, mask = pair
    try:
        scene, waves = read_pair(image, mask, PIXEL_SIZE_M)
    except BadFileError as error:
        return error.fault
    return {
        "scene": scene_name(image),
        "image": image.relative_to(raw_sar).as_posix(),
        "mask": mask.relative_to(raw_sar).as_posix(),
        "split": split_of(scene_name(image)),
        "simulated": scene.simulated,
        "wave_share": waves.mean(),
    }
