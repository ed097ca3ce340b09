"""The records of indexed sequences: from the shards, or else from the raw files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import pandas as pd

from wavelens.cache import Cache
from wavelens.errors import WavelensError
from wavelens.pipeline.shards import Shards, recipe_of
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.radar.formats.source import Source, Station
from wavelens.radar.record import Record
from wavelens.radar.settings import ExtractSettings
from wavelens.wave_height.records import Labelled, recordings_of

SEQUENCE = ["digest", "zone"]  # the columns that name one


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
    for source, record in archive.extract(sources_of(index, project.root), settings):
        file = str(source.path.relative_to(project.root))
        if record.digest not in digests:
            raise WavelensError(f"{file} changed after it was validated. Run `dvc repro` again.")
        if (record.digest, record.zone) in wanted:
            yield replace(record, file=file)
    if all_needed and archive.faults:
        raise WavelensError(
            f"{archive.faults[0]} If it was moved or changed, run `dvc pull` or `dvc repro`."
        )


def labelled_recordings(
    examples: pd.DataFrame, project: Project, station: Station, extract: ExtractSettings
) -> list[Labelled]:
    """The examples as recordings with their labels, in order of time."""
    labels = examples.set_index(SEQUENCE)[["hs", "block", "split", "wind_speed"]].to_dict("index")
    shards = Shards(project.shards("wave_height"))
    if shards.hold(examples, recipe_of(station, extract)):
        records = shards.records(examples)
    else:  # an earlier champion is owed its own depth and extraction
        archive = Archive(station, Cache(project.cache))
        records = indexed_records(examples, project, archive, extract, all_needed=True)
    return [Labelled(z, **labels[z[0].digest, z[0].zone]) for z in recordings_of(records)]


def save_input_settings(project: Project, station: Station, extract: ExtractSettings) -> None:
    """Save how the examples were read. Training puts that in the model, so DVC must see it."""
    _input_settings_file(project).write_bytes(
        msgspec.json.format(msgspec.json.encode((station, extract)))
    )


def load_input_settings(project: Project) -> tuple[Station, ExtractSettings]:
    content = _input_settings_file(project).read_bytes()
    return msgspec.json.decode(content, type=tuple[Station, ExtractSettings])


def _input_settings_file(project: Project) -> Path:
    return project.processed("wave_height") / "reading.json"


def sources_of(recordings: pd.DataFrame, root: Path) -> list[Source]:
    """The sources behind rows of the index."""
    return [
        Source(
            row.format,
            tuple(root / file for file in row.files),
            None if row.span_ms is None else (int(row.span_ms[0]), int(row.span_ms[1])),
        )
        for row in recordings.drop_duplicates("digest").itertuples()
    ]
