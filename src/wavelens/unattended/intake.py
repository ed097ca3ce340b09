"""One round of taking in what has arrived."""

from dataclasses import dataclass
from pathlib import Path

from wavelens.common.files import is_utf8
from wavelens.errors import Fault, WavelensError
from wavelens.pipeline.history import snapshot
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.task import data_folders, tasks
from wavelens.unattended.inbox import REASON, Delivery, data_files, require_disk, settled_files
from wavelens.unattended.state import State, inputs_digest, now

NOTES_SHOWN = 20


@dataclass(frozen=True)
class Intake:
    counts: dict[str, int]  # of files, by what became of them
    notes: list[str]  # on single files
    findings: list[str]  # on the data as a whole

    def __str__(self) -> str:
        counts = ", ".join(f"{kind}: {count}" for kind, count in self.counts.items())
        arrived = f"Arrived ({counts})." if counts else "Nothing arrived."
        return "\n".join([arrived, *self.notes[:NOTES_SHOWN], *self.findings])


def ingest(project: Project, params: Params) -> Intake:
    """Take in the inbox's settled files, and version the raw data."""
    delivery = Delivery(project, settled_files(project, params.retrain.settle_s))
    # Once in data/raw, and once in DVC's cache.
    require_disk(project, params.retrain, 2 * sum(file.stat().st_size for file in delivery.stamps))
    for file in [file for file in delivery.stamps if not is_utf8(file.relative_to(project.inbox))]:
        delivery.set_aside(file, "rejected", Fault(str(file), "its name is not UTF-8", "Rename it"))
        del delivery.stamps[file]
    for file in set(delivery.stamps) - set(delivery.files(*data_folders())):
        remedy = f"Deliver it to one of {', '.join(data_folders())} in data/inbox"
        delivery.set_aside(file, "rejected", Fault(str(file), "it is in no known folder", remedy))
    return _take_in(delivery, params)


def accept(project: Project, params: Params, files: list[Path]) -> Intake:
    """Take in held files on the user's word: those named, or all."""
    held = data_files(project.aside("held"))
    chosen = [file for file in held if not files or any(_names(given, file) for given in files)]
    if len(chosen) < max(len(files), 1):
        names = ", ".join(file.name for file in held)
        raise WavelensError(f"No such file is held, only {names}." if held else "No file is held.")
    accepted = sorted(chosen, key=lambda file: file.stat().st_mtime)
    intake = _take_in(Delivery(project, {}, accepted), params)
    for file in chosen:
        file.with_name(file.name + REASON).unlink(missing_ok=True)
    return intake


def _names(given: Path, held: Path) -> bool:
    return str(given) == held.name or given.absolute() == held


def _take_in(delivery: Delivery, params: Params) -> Intake:
    project, state = delivery.project, State.load(delivery.project)
    for task in tasks().values():
        state.arrivals |= {f: now() for f in task.stale_after_hours(params) if delivery.files(f)}
        task.take_in(delivery, params, state)
    project.version_raw_data()
    snapshot(project, "Take in new data")
    state.inputs = inputs_digest(project)
    state.save(project)
    delivery.finish()
    return Intake(dict(+delivery.counts), delivery.notes, delivery.findings)
