"""One round of taking in what has arrived."""

from pathlib import Path

import pandas as pd

from wavelens.errors import Fault, WavelensError
from wavelens.pipeline.history import snapshot
from wavelens.project import DATA_FOLDERS, Project
from wavelens.settings import Params
from wavelens.unattended import monitor
from wavelens.unattended.buoy_intake import store_labels, take_labels
from wavelens.unattended.inbox import REASON, Delivery, data_files, require_disk, settled_files
from wavelens.unattended.radar_intake import reclaim_labelled, take_radar
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.state import State, inputs_digest, now
from wavelens.unattended.triggers import weigh_labels, weigh_scenes

NOTES_SHOWN = 20


def ingest(project: Project, params: Params) -> str:
    delivery = Delivery(project, settled_files(project, params.retrain.settle_s))
    # Once in data/raw, and once in DVC's cache.
    require_disk(project, params.retrain, 2 * sum(file.stat().st_size for file in delivery.stamps))
    site, state = RadarSite(project, params), State.load(project)
    placed = {file for folder in DATA_FOLDERS for file in delivery.files(folder)}
    for file in set(delivery.stamps) - placed:
        remedy = f"Deliver it to one of {', '.join(DATA_FOLDERS)} in data/inbox"
        delivery.set_aside(file, "rejected", Fault(str(file), "it is in no known folder", remedy))

    new_files = take_radar(delivery, site)
    take_labels(delivery, site)
    if delivery.files("sar"):
        from wavelens.unattended.sar_intake import count_new_scenes, take_scenes  # slow to load

        take_scenes(delivery, params)
        weigh_scenes(count_new_scenes(project), project, params, state)
    state.arrivals |= {kind: now() for kind in ("radar", "buoy") if delivery.files(kind)}
    return _conclude(delivery, site, state, new_files)


def accept(project: Project, params: Params, files: list[Path]) -> str:
    """Take in held buoy files on the user's word: those named, or all."""
    held = data_files(project.aside("held"))
    chosen = [file for file in held if not files or any(_names(given, file) for given in files)]
    if len(chosen) < max(len(files), 1):
        names = ", ".join(file.name for file in held)
        raise WavelensError(f"No such file is held, only {names}." if held else "No file is held.")
    delivery, site = Delivery(project, {}), RadarSite(project, params)
    for file in sorted(chosen, key=lambda file: file.stat().st_mtime):
        store_labels(file, delivery, site)
    summary = _conclude(delivery, site, State.load(project), [])
    for file in chosen:
        file.with_name(file.name + REASON).unlink(missing_ok=True)
    return summary


def publish(project: Project, params: Params) -> str:
    """For recordings that came before there was a champion."""
    site, state = RadarSite(project, params), State.load(project)
    rows = monitor.publish(site, site.recordings(), state)
    state.save(project)
    return f"Predicted {rows} recordings."


def _names(given: Path, held: Path) -> bool:
    return str(given) == held.name or given.absolute() == held


def _conclude(delivery: Delivery, site: RadarSite, state: State, new_files: list[Path]) -> str:
    project = site.project
    if delivery.counts["buoy files"]:
        reclaim_labelled(delivery, site)
    project.version_raw_data()
    snapshot(project, "Take in new data")

    counts = ", ".join(f"{kind}: {count}" for kind, count in delivery.counts.items() if count)
    lines = [
        f"Arrived ({counts})." if counts else "Nothing arrived.",
        *delivery.notes[:NOTES_SHOWN],
    ]
    recordings = site.recordings()
    if len(recordings):
        names = {str(file.relative_to(project.root)) for file in new_files}
        arrived = recordings.time[[not names.isdisjoint(files) for files in recordings.files]]
        state.unpredicted = sorted({*state.unpredicted, *arrived.map(pd.Timestamp.isoformat)})
        if rows := monitor.publish(site, recordings, state):
            lines.append(
                f"Predicted {rows} recordings into {project.series.relative_to(project.root)}."
            )
        lines += weigh_labels(site, recordings, state)

    state.inputs = inputs_digest(project)
    state.save(project)
    delivery.finish()
    return "\n".join(lines)
