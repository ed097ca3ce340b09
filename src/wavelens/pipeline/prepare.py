"""The stages that turn raw radar and buoy files into labelled examples."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from wavelens.cache import Cache
from wavelens.errors import TooLittleDataError, WavelensError
from wavelens.pipeline.faults import report_faults
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.radar.extraction import Record
from wavelens.radar.settings import ExtractSettings
from wavelens.settings import Params
from wavelens.wave_height import dataset, validation


def validate(project: Project, params: Params) -> str:
    raw = validation.validate(project, params, Cache(project.cache))
    report_faults(raw.faults, project, "validate")
    dataset.require_overlap(raw.recordings, raw.labels, params)
    raw.recordings.to_parquet(project.processed("recordings") / "index.parquet")
    raw.labels.to_parquet(project.processed("labels") / "labels.parquet")
    return (
        f"{len(raw.recordings)} sequences in {raw.recordings.time.nunique()} recordings, "
        f"{len(raw.labels)} labels, {len(raw.faults)} faults."
    )


def extract(project: Project, params: Params) -> str:
    """The points stay in the cache: as an output, DVC would keep all of them again at every run."""
    archive = Archive(params.station, Cache(project.cache))
    sequences = dataset.judged(
        indexed_records(read_index(project), project, archive, params.extract)
    )
    report_faults(archive.faults, project, "extract")
    if sequences.empty:
        raise TooLittleDataError("No file in data/raw/radar could be read. Run `wavelens check`.")
    sequences.to_parquet(project.processed("sequences") / "sequences.parquet")
    return f"{len(sequences)} sequences; {archive.computed} sources were new, the rest cached."


def match(project: Project, params: Params) -> str:
    sequences = read_sequences(project)
    labels = pd.read_parquet(project.processed("labels") / "labels.parquet")
    usable, faults = dataset.usable_sequences(sequences)
    report_faults(faults, project, "match")
    examples = dataset.label_and_split(usable, labels, params)
    dataset.require_enough(examples, params)
    examples.to_parquet(project.processed("wave_height") / "examples.parquet")
    # Training stores these in the model, so a change in them must reach it.
    reading = {**asdict(params.station), "extract": asdict(params.extract)}
    (project.processed("wave_height") / "reading.json").write_text(json.dumps(reading, indent=2))
    sides = ", ".join(f"{count} {side}" for side, count in examples.split.value_counts().items())
    return (
        f"{len(examples)} labelled sequences ({sides}); "
        f"{len(usable) - len(examples)} have no label and {len(faults)} are unusable."
    )


def indexed_records(
    index: pd.DataFrame,
    project: Project,
    archive: Archive,
    settings: ExtractSettings,
    all_needed: bool = False,
) -> Iterator[Record]:
    """The records of just the sequences in the index, with their files named from the root."""
    wanted = set(zip(index.digest, index.zone, strict=True))
    digests = set(index.digest)
    for source, record in archive.extract(validation.sources_of(index, project.root), settings):
        file = str(source.path.relative_to(project.root))
        if record["digest"] not in digests:
            raise WavelensError(f"{file} changed after it was validated. Run `dvc repro` again.")
        if (record["digest"], record["zone"]) in wanted:
            yield record | {"file": file}
    if all_needed and archive.faults:
        raise WavelensError(
            f"{archive.faults[0]} If it was moved or changed, run `dvc repro` again."
        )


def read_index(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.processed("recordings") / "index.parquet")


def read_sequences(project: Project) -> pd.DataFrame:
    return pd.read_parquet(project.processed("sequences") / "sequences.parquet")
