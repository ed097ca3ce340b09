"""Removing old raw recordings that no training can use. Their records and rows stay."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wavelens.buoy.matching import match_labels
from wavelens.common.files import list_files
from wavelens.pipeline.history import raw_hashes, snapshot
from wavelens.pipeline.raw_data import usable_labels
from wavelens.pipeline.sequences import sources_of
from wavelens.project import vault
from wavelens.radar.archive import Archive
from wavelens.series.disk import KEPT_SHARE
from wavelens.series.export import export
from wavelens.series.present import now_ms
from wavelens.series.store import DAY_MS, HOUR_MS, Series
from wavelens.unattended.inbox import data_files
from wavelens.unattended.radar_site import RadarSite
from wavelens.unattended.state import State, inputs_digest

STORM_SHARE = 0.02


@dataclass(frozen=True)
class Pruning:
    recordings: int
    files: list[Path]
    size_bytes: int
    kept: dict[str, int]  # old recordings, by the reason

    def describe(self, done: bool) -> str:
        removed = f"{self.recordings} recordings ({self.size_bytes / 1e9:.2f} GB)"
        kept = ", ".join(f"{count} {reason}" for reason, count in self.kept.items())
        return f"{'Removed' if done else 'Would remove'} {removed}. Older ones that stay: {kept}."


def prune(site: RadarSite, days: float, dry_run: bool = False) -> Pruning:
    """Remove what is older than `days` and of no use. The caller holds the project's lock."""
    recordings, oldest_ms = site.recordings(), now_ms() - days * DAY_MS
    if recordings.empty:
        return Pruning(0, [], 0, {"in all": 0})
    old = recordings[recordings.time_ms < oldest_ms]
    reasons = {"labelled": _labelled(old, site), "learnt by a model": _learnt(old, site)}
    with site.series() as series:
        _store_records(old[~np.any(list(reasons.values()), axis=0)], series, site)
        reasons["in storms"] = _in_storms(old, series, site)
        reasons["without a stored record"] = ~_have_records(old, series)
        kept, removable = {}, np.ones(len(old), bool)
        for reason, applies in reasons.items():
            kept[reason] = old.time[removable & applies].nunique()
            removable &= ~applies
        files = _files_only_of(old[removable], recordings, site)
        size = sum(file.stat().st_size for file in files)
        if not dry_run:
            _remove(files, site)
            if len(old):
                series.set_note(KEPT_SHARE, float(1 - removable.mean()))
    kept = {reason: count for reason, count in kept.items() if count} or {"in all": 0}
    return Pruning(old.time[removable].nunique(), files, size, kept)


def _labelled(old: pd.DataFrame, site: RadarSite) -> np.ndarray:
    """Labels that are held or have not been taken in yet count too."""
    project, times = site.project, old.time.to_numpy("M8[ms]")
    waiting = data_files(project.aside("held")) + data_files(project.inbox / "buoy")
    tables = [site.labels(), *(usable_labels([file], site.params.buoy)[0] for file in waiting)]
    heights = [
        match_labels(times, labels.time.to_numpy("M8[ms]"), labels.hs.to_numpy(), site.params.match)
        for labels in tables
    ]
    return np.asarray(np.isfinite(heights).any(axis=0))


def _learnt(old: pd.DataFrame, site: RadarSite) -> np.ndarray:
    """A label may have been withdrawn since, so the models' own cards are asked."""
    learnt = np.zeros(len(old), bool)
    periods = {tuple(p) for card in site.registry.cards() for p in card.get("seen_periods", [])}
    for start, end in periods:
        learnt |= old.time.between(pd.Timestamp(start), pd.Timestamp(end)).to_numpy()
    return learnt


def _in_storms(old: pd.DataFrame, series: Series, site: RadarSite) -> np.ndarray:
    """With the hour to either side, in which rain may have ruined a recording's height."""
    heights = pd.DataFrame(series.run("SELECT time_ms, hs FROM rows"), columns=["time_ms", "hs"])
    heights = heights.dropna()
    if heights.empty:  # with no height at all, any of them could be a storm
        return np.ones(len(old), bool)
    limit_m = site.params.retention.storm_hs_m
    if limit_m is None:
        limit_m = min(heights.hs.quantile(1 - STORM_SHARE), site.params.alarms.hs_m or np.inf)
    storms = np.sort(heights.time_ms[heights.hs >= limit_m])
    return np.asarray(
        storms.searchsorted(old.time_ms + HOUR_MS, "right")
        > storms.searchsorted(old.time_ms - HOUR_MS)
    )


def _have_records(recordings: pd.DataFrame, series: Series) -> np.ndarray:
    query = "SELECT 1 FROM records WHERE digest = ?"
    return np.array([bool(series.value(query, digest)) for digest in recordings.digest], bool)


def _store_records(recordings: pd.DataFrame, series: Series, site: RadarSite) -> None:
    publisher = site.publisher(series)
    sources = sources_of(recordings[~_have_records(recordings, series)], site.project.root)
    publisher.publish(publisher.extract(publisher.archive(site.cache), sources))
    export(series)


def _files_only_of(
    removable: pd.DataFrame, recordings: pd.DataFrame, site: RadarSite
) -> list[Path]:
    """And a stream's frames that lie between two removable recordings."""
    root, staying = site.project.root, recordings.drop(removable.index)
    files = {root / name for name in removable.files.explode()}
    if (removable.format == "wamos").any():
        archive = Archive(site.params.station, site.cache)
        starts = recordings.time_ms.drop_duplicates().sort_values()
        goes = (~starts.isin(staying.time_ms)).to_numpy()
        bounds, between = starts.to_numpy(), np.r_[False, goes[:-1] & goes[1:], False]
        frames = archive.frames(archive.group(list_files(site.folders, missing_ok=True))[1])
        spare = {frame: between[bounds.searchsorted(frame.time_ms)] for frame in frames}
        needed = {frame.file for frame, is_spare in spare.items() if not is_spare}
        files |= {frame.file for frame in spare} - needed
    return sorted(files - {root / name for name in staying.files.explode()})


def _remove(files: list[Path], site: RadarSite) -> None:
    """The list of hashes is saved first, so that the next pruning finishes one that was killed."""
    project = site.project
    pending_hashes = project.state / "pruning.txt"
    if not (files or pending_hashes.exists()):
        return
    state = State.load(project)
    in_step = state.inputs == inputs_digest(project)
    project.version_raw_data()
    hashes = raw_hashes(project)
    with pending_hashes.open("a", encoding="utf-8") as listed:
        listed.writelines(f"{hashes[file]}\n" for file in files if file in hashes)
    for file in files:
        file.unlink()
    project.version_raw_data()
    snapshot(project, "Remove old recordings that have no label")
    still_used = set(raw_hashes(project).values())
    vault.discard(
        project.dvc_cache, set(pending_hashes.read_text(encoding="utf-8").split()) - still_used
    )
    pending_hashes.unlink()
    if in_step:  # so that this is not taken for an edit by hand, which calls for a training
        state.inputs = inputs_digest(project)
        state.save(project)
