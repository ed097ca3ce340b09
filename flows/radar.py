"""From radar and buoy files to labelled examples: the stages validate, extract and match."""

from functools import partial

import pandas as pd

from wavelens.buoy.settings import BuoySettings
from wavelens.cache import Cache
from wavelens.common.files import list_files
from wavelens.common.table_check import checked
from wavelens.errors import Fault, TooLittleDataError, WavelensError
from wavelens.pipeline import builtin_screening, examples, raw_data
from wavelens.pipeline.sequences import indexed_records, save_input_settings
from wavelens.pipeline.shards import Shards, recipe_of
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.radar.formats.source import Station
from wavelens.radar.settings import ExtractSettings
from wavelens.schemas import EXAMPLES
from wavelens.settings.sections import Labelling

from .runs import conclude, log, report_faults, show_table, stage, step

TASK = "wave_height"
WithFaults = tuple[pd.DataFrame, list[Fault]]


@stage
def validate(project: Project, station: Station, buoy: BuoySettings, labelling: Labelling) -> str:
    """Index the recordings and read the labels."""
    recordings, radar_faults = index_recordings(project, station)
    labels, buoy_faults = read_labels(project, buoy)
    report_faults(project, "validate", faults := radar_faults + buoy_faults)
    require_overlap(recordings, labels, labelling)
    recordings.to_parquet(project.table("recordings"))
    labels.to_parquet(project.table("labels"))
    return conclude(
        f"{len(recordings)} sequences in {recordings.time.nunique()} recordings, "
        f"{len(labels)} labels, {len(faults)} faults."
    )


@stage
def extract(project: Project, station: Station, extract: ExtractSettings) -> str:
    """Transform and judge each sequence that is new."""
    computed, faults = update_shards(project, station, extract)
    report_faults(project, "extract", faults)
    sequences = list_sequences(project)
    return conclude(f"{len(sequences)} sequences; {computed} sources were new.")


@stage
def match(
    project: Project, station: Station, extract: ExtractSettings, labelling: Labelling
) -> str:
    """Label the usable sequences, and split them into training, validation and test."""
    usable, faults = drop_unusable(project)
    labels, doubts = screen_labels(project, usable, station, labelling)
    report_faults(project, "match", doubts + faults)
    labelled = label_and_split(project, usable, labels, labelling)
    save_input_settings(project, station, extract)
    sides = ", ".join(f"{count} {side}" for side, count in labelled.split.value_counts().items())
    return conclude(
        f"{len(labelled)} labelled sequences ({sides}); "
        f"{len(usable) - len(labelled)} have no label and {len(faults)} are unusable."
    )


@step
def index_recordings(project: Project, station: Station) -> WithFaults:
    files = list_files([project.raw / "radar"], missing_ok=True)
    log(f"Reading the headers of {len(files)} files.")
    return raw_data.index_recordings(project.root, files, station, Cache(project.cache))


@step
def read_labels(project: Project, buoy: BuoySettings) -> WithFaults:
    files = raw_data.buoy_files(project.raw)
    log(f"Reading {len(files)} buoy files.")
    return raw_data.usable_labels(files, buoy)


@step
def require_overlap(recordings: pd.DataFrame, labels: pd.DataFrame, labelling: Labelling) -> None:
    examples.require_overlap(recordings, labels, labelling)
    log(f"The radar covers {examples.period(recordings)}, and the buoy {examples.period(labels)}.")


@step
def update_shards(
    project: Project, station: Station, settings: ExtractSettings
) -> tuple[int, list[Fault]]:
    """Extract the new sequences. Returns how many sources had to be read, and their faults."""
    index = pd.read_parquet(project.table("recordings"))
    archive = Archive(station, Cache(project.cache))
    records = partial(indexed_records, project=project, archive=archive, settings=settings)
    Shards(project.shards(TASK)).update(index, recipe_of(station, settings), records)
    log(f"Transformed {archive.computed} sources.")
    return archive.computed, archive.faults


@step
def list_sequences(project: Project) -> pd.DataFrame:
    """Write and return the table of extracted sequences, with their quality."""
    sequences = Shards(project.shards(TASK)).sequences()
    if sequences.empty:
        raise TooLittleDataError("No file in data/raw/radar could be read. Run `wavelens check`.")
    sequences.to_parquet(project.table("sequences"))
    counts = sequences.value_counts(["zone", "quality"], sort=False).reset_index()
    show_table("sequence-quality", counts.to_dict("records"))
    log(f"The shards hold {len(sequences)} sequences.")
    return sequences


@step
def drop_unusable(project: Project) -> WithFaults:
    usable, faults = examples.usable_sequences(pd.read_parquet(project.table("sequences")))
    log(f"{len(usable)} sequences are usable.")
    return usable, faults


@step
def screen_labels(
    project: Project, usable: pd.DataFrame, station: Station, labelling: Labelling
) -> WithFaults:
    """Leave out the buoy files that the built-in model contradicts."""
    labels, records = pd.read_parquet(project.table("labels")), Shards(project.shards(TASK)).records
    height_m = station.site.antenna_height_m
    kept, faults = builtin_screening.screen_labels(usable, labels, records, height_m, labelling)
    log(f"The radar contradicts {len(labels) - len(kept)} of the {len(labels)} labels.")
    if kept.empty:
        raise WavelensError(f"The radar contradicts all the labels. {faults[0]}")
    return kept, faults


@step
def label_and_split(
    project: Project, usable: pd.DataFrame, labels: pd.DataFrame, labelling: Labelling
) -> pd.DataFrame:
    """Write and return the examples: labelled sequences, each with its side of the split."""
    labelled = examples.label_and_split(usable, labels, labelling)
    labelled = examples.favouring_repaired(labelled, labelling)
    labelled = labelled.assign(modelled=labels.modelled.any())
    examples.require_enough(labelled, labelling)
    sources = pd.read_parquet(project.table("recordings"), columns=examples.SOURCE_COLUMNS)
    checked(EXAMPLES, labelled.merge(sources)).to_parquet(project.table(TASK))
    sides = labelled.groupby("split").hs.agg(sequences="size", lowest_hs="min", highest_hs="max")
    show_table("wave-height-splits", sides.round(2).reset_index().to_dict("records"))
    log(f"{len(labelled)} of them have a label.")
    return labelled
