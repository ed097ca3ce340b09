"""Labelled scenes: pairing images with masks, checking them, and splitting them."""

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
from wavelens.internal_waves.splits import split, traits_of
from wavelens.parallel import parallel_map
from wavelens.progress import track
from wavelens.sar.land import sea_contrast
from wavelens.sar.masks import read_mask
from wavelens.sar.scene import SIDE_FILES, Scene, read_scene, scene_name, scenes_in

COLUMNS = {
    **dict.fromkeys(("scene", "image", "mask", "digest", "acquisition", "split"), "str"),
    "simulated": "bool",
    "wave_share": "float64",
}
NO_WAVES = "no_waves"  # the folder of scenes that need no mask


@dataclass(frozen=True)
class Example:
    name: str
    acquisition: str
    contrast: Floats  # NaN where no sea was seen
    waves: Flags
    unlabelled: Flags | None = None

    @property
    def judged(self) -> Flags:
        seen = np.isfinite(self.contrast)
        return seen if self.unlabelled is None else seen & ~self.unlabelled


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
        pairs: list[tuple[Path, Path | None, str]] = []
        faults = []
        for name in sorted(images.keys() | masks.keys()):
            if len(images[name]) == len(masks[name]) == 1:
                paths = [*images[name], *masks[name]]
                pairs.append((paths[0], paths[1], cache.digest(_with_side_files(paths))))
            else:
                faults.append(_pairing_fault(images[name], masks[name]))
        for name, paths in files_by_scene(self.raw / NO_WAVES).items():
            if len(twins := [*paths, *images[name]]) > 1:
                faults.append(_pairing_fault(twins, twins))
            else:
                pairs.append((paths[0], None, cache.digest(_with_side_files(paths))))
        read = partial(self._row, pixel_size_m, keep)
        rows, unreadable = split_faults(parallel_map(read, pairs, "Checking scenes"))
        scenes = pd.DataFrame(rows)
        scenes = scenes.join(split(scenes)) if rows else scenes
        return scenes.reindex(columns=list(COLUMNS)).astype(COLUMNS), faults + unreadable

    def examples(self, scenes: pd.DataFrame, pixel_size_m: float) -> Iterator[Example]:
        """The rows of an index, one at a time. A model of other pixels needs the raw files."""
        for row in track(scenes.itertuples(), "Reading scenes", len(scenes)):
            shard = self._shard(row.digest, pixel_size_m)
            paths = self.raw / row.image, self.raw / row.mask if row.mask else None
            arrays = np.load(shard) if shard.exists() else _prepared(*paths, pixel_size_m)
            contrast = arrays["contrast"].astype(np.float32)
            yield Example(row.scene, row.acquisition, contrast, arrays["waves"])

    def _shard(self, digest: str, pixel_size_m: float) -> Path:
        return self.shards / f"{fingerprint(digest, pixel_size_m, __version__)}.npz"

    def _row(
        self, pixel_size_m: float, keep: bool, pair: tuple[Path, Path | None, str]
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
            "mask": mask.relative_to(self.raw).as_posix() if mask else "",
            "digest": digest,
            "simulated": arrays["simulated"].item(),
            "wave_share": arrays["wave_share"].item(),
            "day": arrays["day"].item(),
            "thumbnail": arrays["thumbnail"],
            "corners": arrays["corners"],
        }


def _prepared(image: Path, mask: Path | None, pixel_size_m: float) -> dict[str, Any]:
    scene, waves = read_pair(image, mask, pixel_size_m)
    contrast = sea_contrast(scene)
    waves &= np.isfinite(contrast)
    return traits_of(scene, contrast) | {
        "contrast": contrast.astype(np.float16),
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
        remedy = f"Add one of the same stem to masks/, or move it to {NO_WAVES}/ if it holds none"
        return Fault(str(images[0]), "it has no mask", remedy)
    if not images:
        return Fault(str(masks[0]), "it has no image", "Add one of the same stem to images/")
    first, second, *_ = images if len(images) > 1 else masks
    return Fault(str(first), f"{second.name} has the same stem", "Remove or rename one of them")


def read_pair(image: Path, mask: Path | None, pixel_size_m: float) -> tuple[Scene, Flags]:
    scene = read_scene(image, pixel_size_m)
    valid = np.isfinite(scene.pixels)
    if not valid.any() or np.nanmin(scene.pixels) == np.nanmax(scene.pixels):
        raise BadFileError(image, "it is blank or all no-data", "Remove it, or export it again")
    return scene, read_mask(mask, scene) & valid if mask else np.zeros_like(valid)
