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

from wavelens import __version__
from wavelens.arrays import Flags, Floats
from wavelens.cache import Cache, fingerprint
from wavelens.errors import BadFileError, Fault, split_faults
from wavelens.files import list_files, replacing
from wavelens.parallel import parallel_map
from wavelens.progress import track
from wavelens.sar.contrast import local_contrast
from wavelens.sar.masks import read_mask
from wavelens.sar.scene import SIDE_FILES, Scene, read_scene, scene_name, scenes_in

COLUMNS = {
    **dict.fromkeys(("scene", "image", "mask", "digest", "split"), "str"),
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


@dataclass(frozen=True)
class SceneStore:
    """The raw images and masks, and a shard of each pair as the model sees it."""

    raw: Path
    shards: Path

    def update(self, pixel_size_m: float, cache: Cache) -> tuple[pd.DataFrame, list[Fault]]:
        """The index, once the shards are those of its scenes and no others."""
        scenes, faults = self.index(pixel_size_m, cache, keep=True)
        wanted = {self._shard(digest, pixel_size_m) for digest in scenes.digest}
        for file in set(self.shards.glob("*")) - wanted:
            file.unlink()
        return scenes, faults

    def index(
        self, pixel_size_m: float, cache: Cache, keep: bool = False
    ) -> tuple[pd.DataFrame, list[Fault]]:
        """A row for each usable pair, and a fault for each of the rest."""
        images, masks = files_by_scene(self.raw / "images"), files_by_scene(self.raw / "masks")
        pairs, faults = [], []
        for name in sorted(images.keys() | masks.keys()):
            if len(images[name]) == len(masks[name]) == 1:
                paths = [*images[name], *masks[name]]
                pairs.append((paths[0], paths[1], cache.digest(_with_side_files(paths))))
            else:
                faults.append(_pairing_fault(images[name], masks[name]))
        read = partial(self._row, pixel_size_m, keep)
        rows, unreadable = split_faults(parallel_map(read, pairs, "Checking scenes"))
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS), faults + unreadable

    def examples(self, scenes: pd.DataFrame, pixel_size_m: float) -> Iterator[Example]:
        """The rows of an index, one at a time. A model of other pixels needs the raw files."""
        for row in track(scenes.itertuples(), "Reading scenes", len(scenes)):
            shard = self._shard(row.digest, pixel_size_m)
            paths = self.raw / row.image, self.raw / row.mask
            arrays = np.load(shard) if shard.exists() else _prepared(*paths, pixel_size_m)
            yield Example(row.scene, arrays["contrast"].astype(np.float32), arrays["waves"])

    def _shard(self, digest: str, pixel_size_m: float) -> Path:
        return self.shards / f"{fingerprint(digest, pixel_size_m, __version__)}.npz"

    def _row(
        self, pixel_size_m: float, keep: bool, pair: tuple[Path, Path, str]
    ) -> dict[str, Any] | Fault:
        image, mask, digest = pair
        shard = self._shard(digest, pixel_size_m)
        try:
            arrays = np.load(shard) if shard.exists() else _prepared(image, mask, pixel_size_m)
        except BadFileError as error:
            return error.fault
        if keep and not shard.exists():
            with replacing(shard) as scratch:
                np.savez(scratch, allow_pickle=False, **arrays)
        return {
            "scene": scene_name(image),
            "image": image.relative_to(self.raw).as_posix(),
            "mask": mask.relative_to(self.raw).as_posix(),
            "digest": digest,
            "split": split_of(scene_name(image)),
            "simulated": arrays["simulated"].item(),
            "wave_share": arrays["wave_share"].item(),
        }


def _prepared(image: Path, mask: Path, pixel_size_m: float) -> dict[str, Any]:
    scene, waves = read_pair(image, mask, pixel_size_m)
    return {
        "contrast": local_contrast(scene.pixels, scene.eight_bit).astype(np.float16),
        "waves": waves,
        "wave_share": waves.mean(),
        "simulated": np.bool(scene.simulated),
    }


def _with_side_files(paths: list[Path]) -> list[Path]:
    """A world file changes what is read as much as its image does."""
    stems = [stem for path in paths for stem in (path, path.with_suffix(""))]
    sides = [stem.with_name(stem.name + ending) for stem in stems for ending in SIDE_FILES]
    return list_files([*paths, *sides], missing_ok=True)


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
