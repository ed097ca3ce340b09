"""Index the recordings and read the labels."""

from wavelens.cache import Cache
from wavelens.pipeline.examples import require_overlap
from wavelens.pipeline.faults import report_faults
from wavelens.pipeline.raw_data import read_raw_data
from wavelens.project import Project
from wavelens.settings import Params


def validate(project: Project, params: Params) -> str:
    raw = read_raw_data(project, params, Cache(project.cache))
    report_faults(raw.faults, project, "validate")
    require_overlap(raw.recordings, raw.labels, params)
    raw.recordings.to_parquet(project.table("recordings"))
    raw.labels.to_parquet(project.table("labels"))
    return (
        f"{len(raw.recordings)} sequences in {raw.recordings.time.nunique()} recordings, "
        f"{len(raw.labels)} labels, {len(raw.faults)} faults."
    )
