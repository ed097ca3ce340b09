"""Pair SAR images with their masks, check them, and split them."""

import pandas as pd

from wavelens.cache import Cache
from wavelens.errors import Fault, TooLittleDataError
from wavelens.files import list_files
from wavelens.internal_waves.dataset import index_scenes
from wavelens.pipeline.faults import report_faults
from wavelens.project import Project
from wavelens.settings import Params


def pair(project: Project, params: Params) -> str:
    scenes, faults = labelled_scenes(project)
    report_faults(faults, project, "pair")
    params.data.require_one_origin(scenes.simulated, "data/raw/sar")
    if not scenes.wave_share[scenes.split == "train"].any():
        raise TooLittleDataError(
            f"Too little usable data: of {len(scenes)} labelled scenes, none for training "
            "holds a wave. Add more, or run `wavelens check` to see what was left out."
        )
    scenes.to_parquet(project.table("internal_waves"))
    sides = ", ".join(f"{count} {side}" for side, count in scenes.split.value_counts().items())
    return f"{len(scenes)} labelled scenes ({sides}), {len(faults)} faults."


def labelled_scenes(project: Project) -> tuple[pd.DataFrame, list[Fault]]:
    """The index, with a `digest` of each pair's content."""
    folder, cache = project.raw / "sar", Cache(project.cache)
    scenes, faults = index_scenes(folder)
    pairs = zip(scenes.image, scenes["mask"], strict=True)
    digests = [cache.digest(list_files([folder / image, folder / mask])) for image, mask in pairs]
    return scenes.assign(digest=digests), faults
