"""Index the raw recordings and read the labels, listing every fault."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from wavelens.buoy.labels import at_middles, read_labels
from wavelens.buoy.settings import BuoySettings
from wavelens.cache import Cache
from wavelens.common.files import list_files
from wavelens.common.qartod import FAIL
from wavelens.errors import Fault
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.radar.formats.source import Station
from wavelens.schemas import LABELS, check_recordings
from wavelens.settings import Params
from wavelens.wave_height.records import header_row, record_table, without_repeats

DELIVERIES = "deliveries"
ACCEPTED = "-accepted"


@dataclass(frozen=True)
class RawData:
    recordings: pd.DataFrame  # a row per sequence, with paths from the project's root
    labels: pd.DataFrame
    faults: list[Fault]


def read_raw_data(project: Project, params: Params, cache: Cache) -> RawData:
    radar_files = list_files([project.raw / "radar"], missing_ok=True)
    recordings, radar_faults = index_recordings(project.root, radar_files, params.station, cache)
    labels, buoy_faults = usable_labels(buoy_files(project.raw), params.buoy)
    return RawData(recordings, labels, radar_faults + buoy_faults)


def buoy_files(raw: Path) -> list[Path]:
    """The buoy's files, later ones overruling: by name, and then the inbox's by arrival."""
    files = list_files([raw / "buoy"], missing_ok=True)
    return sorted(files, key=lambda file: file.is_relative_to(raw / "buoy" / DELIVERIES))


def index_recordings(
    root: Path, files: list[Path], station: Station, cache: Cache
) -> tuple[pd.DataFrame, list[Fault]]:
    """A row for each sequence in the files, from their headers alone; and the faults."""
    archive = Archive(station, cache)
    faults = archive.faults
    described = [
        (source, replace(header, file=str(source.path.relative_to(root))))
        for source, header in archive.describe(archive.sources(files))
    ]
    index = record_table(
        {
            **header_row(header),
            "format": source.format,
            "files": [str(file.relative_to(root)) for file in source.files],
            "span_ms": source.span_ms,
        }
        for source, header in described
    )
    if index.empty:
        return index, faults
    index, implausible = check_recordings(index)
    repeats: list[Fault] = []
    rows = {described[row][1]: row for row in index.index}
    index = index.loc[[rows[header] for header in without_repeats(rows, repeats)]]
    faults += [replace(fault, file=str(root / fault.file)) for fault in implausible + repeats]
    return index.sort_values(["time", "zone"], kind="stable", ignore_index=True), faults


def usable_labels(files: list[Path], buoy: BuoySettings) -> tuple[pd.DataFrame, list[Fault]]:
    """The labels that have not failed, each with its `file` from the project's root; and faults."""
    labels, faults = read_labels(files, buoy, with_files=True)
    names = labels.get("file", pd.Series(dtype="str")).astype("str")
    labels["file"] = names.str.replace(r"^.*/(?=data/raw/buoy/)", "", regex=True)
    return LABELS.validate(at_middles(labels[labels.quality != FAIL])), faults


def is_accepted(file: Path) -> bool:
    """Whether the user has vouched for it, with `wavelens accept`."""
    return file.parent.name == DELIVERIES and file.name.partition("_")[0].endswith(ACCEPTED)
