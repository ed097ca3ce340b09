"""Labelled scenes: pairing images with masks, checking them, and splitting them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wavelens import __version__
from wavelens.cache import Cache, fingerprint
from wavelens.common.arrays import Flags, Floats
from wavelens.common.files import replacing
from wavelens.common.parallel import parallel_map
from wavelens.common.progress import track
from wavelens.errors import BadFileError, Fault, split_faults
from wavelens.internal_waves.splits import split, traits_of
from wavelens.sar.labels import read_labels, scenes_labelled_in
from wavelens.sar.labels.shapes import Labels
from wavelens.sar.land import sea_contrast
from wavelens.sar.scene import Scene, files_of, read_scene, scene_name, scenes_in

COLUMNS = {
    **dict.fromkeys(("scene", "image", "mask", "digest", "acquisition", "split"), "str"),
    "simulated": "bool",
    "wave_share": "float64",
}
ByScene = defaultdict[str, list[Path]]
NO_WAVES = "no_waves"  # the folder of scenes that need no mask


@dataclass(frozen=True)
class Example:
    name: str
    acquisition: str
    contrast: Floats  # NaN where no sea was seen
    waves: Flags
    unlabelled: Flags

    @property
    def judged(self) -> Flags:
        judged: Flags = np.isfinite(self.contrast) & ~self.unlabelled
        return judged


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
        images = files_by_scene(self.raw / "images")
        masks, faults = labels_by_scene(self.raw / "masks", images.keys())
        pairs: list[tuple[Path, Path | None, str]] = []
        for name in sorted(images.keys() | masks.keys()):
            if len(images[name]) == len(masks[name]) == 1:
                (image,), (mask,) = images[name], masks[name]
                pairs.append((image, mask, cache.digest(files_of(image) + files_of(mask))))
            else:
                faults.append(_pairing_fault(images[name], masks[name]))
        for name, paths in files_by_scene(self.raw / NO_WAVES).items():
            if len(twins := [*paths, *images[name]]) > 1:
                faults.append(_pairing_fault(twins, twins))
            else:
                pairs.append((paths[0], None, cache.digest(files_of(paths[0]))))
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
            yield Example(
                row.scene, row.acquisition, contrast, arrays["waves"], arrays["unlabelled"]
            )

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
    scene, labels = read_pair(image, mask, pixel_size_m)
    contrast = sea_contrast(scene)
    waves = labels.waves & np.isfinite(contrast)
    return traits_of(scene, contrast) | {
        "contrast": contrast.astype(np.float16),
        "waves": waves,
        "unlabelled": labels.unlabelled,
        "wave_share": waves.mean(),
        "simulated": np.bool(scene.simulated),
    }


def files_by_scene(folder: Path) -> ByScene:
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


def labels_by_scene(folder: Path, images: Collection[str]) -> tuple[ByScene, list[Fault]]:
    """A file labels the scene of its stem, as `segment` names its outputs too, or those it names.

    A scene's own file outranks one of many scenes; of those, the last by name counts.
    """
    own, shared, faults = defaultdict(list), dict[str, list[Path]](), []
    for path in scenes_in(folder):
        name = labelled_name(path, images)
        try:
            named = scenes_labelled_in(path) if name not in images else set()
        except BadFileError as error:
            faults.append(error.fault)
            continue
        shared |= {each: [path] for each in named if each in images}
        if named.isdisjoint(images):
            own[name].append(path)
    return defaultdict(list, shared | own), faults


def labelled_name(path: Path, images: Collection[str]) -> str:
    name = scene_name(path)
    return name if name in images else re.sub(r"_(crests|mask)$", "", name)


def read_pair(image: Path, mask: Path | None, pixel_size_m: float) -> tuple[Scene, Labels]:
    """Read a scene and its labels. With no mask, the scene is known to hold no wave."""
    scene = read_scene(image, pixel_size_m)
    valid = np.isfinite(scene.pixels)
    if not valid.any() or np.nanmin(scene.pixels) == np.nanmax(scene.pixels):
        raise BadFileError(image, "it is blank or all no-data", "Remove it, or export it again")
    nowhere = np.zeros_like(valid)
    return scene, read_labels(mask, scene, scene_name(image)) if mask else Labels(nowhere, nowhere)
