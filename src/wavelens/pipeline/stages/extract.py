"""Transform and judge each sequence.

The points stay in the cache: as an output, DVC would keep all of them again at every run.
"""

import pandas as pd

from wavelens.cache import Cache
from wavelens.errors import TooLittleDataError
from wavelens.pipeline.examples import judged
from wavelens.pipeline.faults import report_faults
from wavelens.pipeline.sequences import indexed_records
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.settings import Params


def extract(project: Project, params: Params) -> str:
    archive = Archive(params.station, Cache(project.cache))
    index = pd.read_parquet(project.table("recordings"))
    sequences = judged(indexed_records(index, project, archive, params.extract))
    report_faults(archive.faults, project, "extract")
    if sequences.empty:
        raise TooLittleDataError("No file in data/raw/radar could be read. Run `wavelens check`.")
    sequences.to_parquet(project.table("sequences"))
    return f"{len(sequences)} sequences; {archive.computed} sources were new, the rest cached."
