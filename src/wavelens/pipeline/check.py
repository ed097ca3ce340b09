"""Everything that the stages would find wrong with the raw data, without running them."""

from dataclasses import dataclass, field
from functools import partial

from wavelens.cache import Cache
from wavelens.errors import Fault, TooLittleDataError, WavelensError
from wavelens.internal_waves.dataset import SceneStore
from wavelens.pipeline.builtin_screening import screen_labels
from wavelens.pipeline.examples import quality_table, require_overlap, usable_sequences
from wavelens.pipeline.raw_data import read_raw_data
from wavelens.pipeline.sequences import SEQUENCE, indexed_records
from wavelens.project import Project
from wavelens.radar.archive import Archive
from wavelens.settings import Params


@dataclass
class Findings:
    faults: list[Fault]  # of files
    left_out: list[Fault] = field(default_factory=list)  # sound files that show no usable sea
    obstacle: WavelensError | None = None  # to training at all

    @property
    def need_mending(self) -> bool:
        return bool(self.faults) or not isinstance(self.obstacle, TooLittleDataError | None)

    def __str__(self) -> str:
        total = f"Faults: {len(self.faults)}. Sequences left out of training: {len(self.left_out)}."
        lines = [*self.faults, *self.left_out, total, *filter(None, [self.obstacle])]
        return "\n".join(map(str, lines))


def check(project: Project, params: Params) -> Findings:
    """Read and screen all the raw data, and gather its faults."""
    cache = Cache(project.cache)
    raw = read_raw_data(project, params, cache)
    store = SceneStore(project.raw / "sar", project.shards("internal_waves"))
    scenes, scene_faults = store.index(params.internal_waves.pixel_size_m, cache)
    findings = Findings(raw.faults + scene_faults)
    if len(raw.recordings):
        archive = Archive(params.station, cache, findings.faults)
        sequences = quality_table(indexed_records(raw.recordings, project, archive, params.extract))
        if len(sequences):
            usable, findings.left_out = usable_sequences(sequences)
            index = raw.recordings.merge(usable[SEQUENCE])
            records = partial(
                indexed_records, project=project, archive=archive, settings=params.extract
            )
            height_m = params.site.antenna_height_m
            findings.faults += screen_labels(
                index, raw.labels, records, height_m, params.labelling
            )[1]
    try:
        params.data.require_one_origin(scenes.simulated, "data/raw/sar")
        if len(raw.recordings):
            require_overlap(raw.recordings, raw.labels, params.labelling)
    except WavelensError as error:
        findings.obstacle = error
    findings.faults = project.from_root(findings.faults)
    return findings
