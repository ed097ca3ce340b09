"""From SAR images and masks to labelled examples: the stage pair."""

import pandas as pd

from wavelens.cache import Cache
from wavelens.common.table_check import checked
from wavelens.errors import Fault, TooLittleDataError
from wavelens.internal_waves.settings import Settings
from wavelens.internal_waves.splits import with_test_list
from wavelens.project import Project
from wavelens.schemas import SCENES
from wavelens.settings.sections import DataSettings
from wavelens.tasks.internal_waves import InternalWaves

from .runs import conclude, log, report_faults, show_table, stage, step


@stage
def pair(project: Project, data: DataSettings, internal_waves: Settings) -> str:
    """Pair the images with their masks, prepare those that are new, and split them."""
    scenes, faults = update_shards(project, internal_waves.pixel_size_m)
    report_faults(project, "pair", faults)
    scenes = with_test_list(scenes, internal_waves.test_scenes)
    save_examples(project, scenes, data)
    sides = ", ".join(f"{count} {side}" for side, count in scenes.split.value_counts().items())
    return conclude(f"{len(scenes)} labelled scenes ({sides}), {len(faults)} faults.")


@step
def update_shards(project: Project, pixel_size_m: float) -> tuple[pd.DataFrame, list[Fault]]:
    scenes, faults = InternalWaves().store(project).update(pixel_size_m, Cache(project.cache))
    log(f"The shards hold {len(scenes)} scenes, at pixels of {pixel_size_m:g} m.")
    return scenes, faults


@step
def save_examples(project: Project, scenes: pd.DataFrame, data: DataSettings) -> None:
    """Check the table of labelled scenes against its schema, and write it."""
    data.require_one_origin(scenes.simulated, "data/raw/sar")
    if scenes.empty:
        raise TooLittleDataError(
            "Too little usable data: no scene passed its checks. `wavelens check` says why."
        )
    checked(SCENES, scenes).to_parquet(project.table(InternalWaves.name))
    sides = scenes.groupby("split").wave_share.agg(scenes="size", wave_share="mean")
    show_table("internal-waves-splits", sides.round(4).reset_index().to_dict("records"))
    log(f"{scenes.wave_share.gt(0).sum()} of them hold waves.")
