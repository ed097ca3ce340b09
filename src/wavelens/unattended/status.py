"""The state of a project at a glance."""

import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from wavelens.common.locks import is_locked
from wavelens.project import Project
from wavelens.series.disk import days_until_full
from wavelens.series.present import latest_sea_state
from wavelens.series.store import Series
from wavelens.settings import Params
from wavelens.task import Task, data_folders, model_name, tasks
from wavelens.tracking.local import has_store, remembered
from wavelens.unattended.alarms import NO_RECORDING, active_alarms
from wavelens.unattended.health import series_problems
from wavelens.unattended.inbox import data_files, waiting_files
from wavelens.unattended.state import State

Status = dict[str, Any]


def read_status(project: Project, params: Params) -> Status:
    """What `wavelens status --json` prints."""
    state, settings = State.load(project), params.retrain
    if state.outcome == "running" and not is_locked(project.run_lock):
        state.outcome, state.message = "failed", "It was interrupted; the next run carries on."
    kinds = [folder.partition("/")[0] for folder in data_folders()]
    folders = {kind: project.raw / kind for kind in kinds}
    folders |= {name: project.aside(name) for name in ("unlabelled", "held", "rejected")}
    files = {name: len(data_files(folder)) for name, folder in folders.items()}
    models = {name: model for name, task in tasks().items() if (model := _model(project, task))}
    champion = models.get("wave_height", {}).get("champion")
    free_gb = round(shutil.disk_usage(project.root).free / 1e9, 1)

    problems = []
    stale_after_h = [task.stale_after_hours(params) for task in tasks().values()]
    for kind, limit_h in (limit for limits in stale_after_h for limit in limits.items()):
        if last := state.arrivals.get(kind):
            hours = (datetime.now(UTC) - datetime.fromisoformat(last)).total_seconds() / 3600
            if hours > limit_h:
                problems.append(f"Stale data: no {kind} file has arrived for {hours:.0f} hours.")
    if free_gb < settings.free_disk_gb:
        problems.append(f"Low disk: {free_gb} GB are free.")
    if state.outcome in ("failed", "paused"):
        problems.append(f"The last run {state.outcome}. {state.message}")
    station = _station(project, params)
    problems += station.pop("problems")
    last_run = {"time": state.time, "outcome": state.outcome, "message": state.message}
    scheduled = is_locked(project.schedule_lock)
    return {
        "files": files | {"inbox": len(waiting_files(project))},
        "arrivals": state.arrivals,
        "models": models,
        "drift": state.drift if state.drift and state.drift["version"] == champion else None,
        "last_run": last_run if state.time else None,
        "next_run": settings.next_run().isoformat() if scheduled else None,
        "free_disk_gb": free_gb,
        **station,
        "problems": problems,
    }


def _station(project: Project, params: Params) -> Status:
    watching = is_locked(project.watch_lock)
    found: dict[str, Any] = {
        "watching": watching,
        "latest": None,
        "alarms": [],
        "days_until_disk_full": None,
    }
    if not Series.exists(project):
        return found | {"problems": []}
    with Series(project, params.series.running_mean_min) as series:
        alarms, latest = active_alarms(series), latest_sea_state(series)
        silence = [alarm["text"] for alarm in alarms if alarm["name"] == NO_RECORDING]
        return found | {
            "latest": latest if latest["time"] else None,
            "alarms": alarms,
            "days_until_disk_full": days_until_full(series, params.retention.days),
            "problems": silence + series_problems(series),
        }


def _describe_station(status: Status) -> Iterator[str]:
    if latest := status["latest"]:
        sea = f"no values ({latest['reason']})"
        if latest["tp"] is not None:
            height = "no height" if latest["hs"] is None else f"Hs {latest['hs']:.2f} m"
            sea = f"{height}, Tp {latest['tp']:.1f} s, from {latest['direction']:.0f} degrees"
        yield f"Latest sea state, at {latest['time']}: {sea}."
    for alarm in status["alarms"]:
        if alarm["text"] not in status["problems"]:
            yield f"Alarm: {alarm['text']}"
    if (days := status["days_until_disk_full"]) is not None:
        yield f"At this rate the disk is full in {days:,.0f} days."


def describe_status(status: Status) -> str:
    """The status as text for the terminal."""
    lines = [
        "Files: " + (", ".join(f"{n} {name}" for name, n in status["files"].items() if n) or "none")
    ]
    for task, model in status["models"].items():
        name = model_name(task)
        if model["champion"]:
            origin = "simulated" if model["simulated"] else "real"
            lines.append(
                f"\n{name}: version {model['champion']} is champion. "
                f"On its test split of {origin} data:"
            )
            lines.append(tasks()[task].summarise(model["metrics"]))
        else:
            lines.append(f"\n{name}: no champion yet.")
        if model["latest"]:
            lines.append(f"Last decision, on version {model['latest']}: {model['decision']}")
    lines += ["", *_describe_station(status)]
    if status["drift"]:
        lines.append(describe_drift(status["drift"]))
    if status["files"]["held"]:
        lines.append("Labels are held in data/held, with the reasons. See `wavelens accept`.")
    if run := status["last_run"]:
        lines.append(f"Last retraining: {run['outcome']} at {run['time']}.")
    lines.append(f"Next run: {status['next_run'] or 'none; `wavelens schedule` is not running'}.")
    return "\n".join(lines + status["problems"])


def describe_drift(drift: dict[str, Any]) -> str:
    return (
        f"{'Drift' if drift['drifting'] else 'No drift'}: on {drift['recordings']} unseen "
        f"recordings version {drift['version']} errs by {drift['error']:.0%}, against its usual "
        f"{drift['usual_error']:.0%} (bias {drift['bias_m']:+.2f} m); "
        f"{drift['unfamiliar_share']:.0%} of them are unlike its training."
    )


def _model(project: Project, task: Task) -> dict[str, Any] | None:
    model: dict[str, Any] = dict.fromkeys(
        ("champion", "challenger", "previous", "latest", "decision")
    )
    if has_store(project.home):
        model |= remembered(project.home, f"{task.name}_status", lambda: _registered(project, task))
    return model if model["latest"] or task.has_data(project) else None


def _registered(project: Project, task: Task) -> dict[str, Any]:
    from wavelens.tracking.registry import Registry  # MLflow is slow to load

    registry = Registry(project.home, task.name)
    model: dict[str, Any] = dict(registry.aliases())
    if latest := registry.latest():
        model.update(latest=latest, decision=registry.tags(latest).get("decision", "pending"))
    if champion := model["champion"]:
        model["simulated"] = registry.is_simulated(champion)
        model["commit"] = registry.tags(champion).get("commit")
        model["metrics"] = registry.metrics(champion)
    return model
