"""The stages that every task shares: train, evaluate, register."""

import json
from dataclasses import asdict

import pandas as pd

from wavelens import __version__
from wavelens.cache import Cache, fingerprint
from wavelens.evaluation.promotion import Decision, decide
from wavelens.files import list_files, write_csv
from wavelens.models.storage import StoredModel
from wavelens.pipeline.history import snapshot
from wavelens.pipeline.task import load_task, train_task
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.training.loop import Watch


def train(project: Project, params: Params, task: str) -> str:
    data = Cache(project.cache).digest(list_files([project.processed(task)]))
    training = fingerprint(data, getattr(params, task), __version__)
    checkpoint = project.state / "checkpoints" / f"{task}-{training}.safetensors"
    model, history = train_task(project, params, task, Watch(checkpoint))
    model.save(project.model(task))
    epochs = pd.DataFrame(map(asdict, history)).rename(columns={"number": "epoch"})
    write_csv(epochs, project.report(task) / "training.csv")
    checkpoint.unlink(missing_ok=True)
    return f"{len(history)} epochs; validation error {history[-1].validation_error:.3f}."


def evaluate(project: Project, params: Params, task: str) -> str:
    model, definition = StoredModel.load(project.model(task)), load_task(task)
    metrics = definition.evaluate(model, project, params, project.report(task) / "test")
    marked = {**metrics, "simulated": model.card["simulated"]}
    (project.report(task) / "metrics.json").write_text(json.dumps(marked, indent=2) + "\n")
    origin = "simulated" if model.card["simulated"] else "real"
    return f"On the test split of {origin} data:\n{definition.summarise(metrics)}"


def register(project: Project, params: Params, task: str) -> str:
    """Every step finds its own earlier work, so a rerun or a restart doubles nothing."""
    from wavelens.tracking.registry import Registry  # MLflow is slow to load

    registry, definition = Registry(project.home, task), load_task(task)
    run = registry.log_run(project.model(task), project.report(task))
    outcome = project.report(task) / "registration.json"
    if project.in_experiment:
        outcome.write_text(json.dumps({"run": run}, indent=2) + "\n")
        return (
            f"Logged the experiment as MLflow run {run}; no alias moved. "
            f"To register it: dvc repro --force --single-item register@{task}"
        )

    version = registry.register(run, snapshot(project, f"Train {registry.name}"))

    def judge(champion: int | None) -> Decision:
        ours = definition.score(registry.load(version), project, params)
        theirs = definition.score(registry.load(champion), project, params) if champion else None
        return decide(ours, theirs, params.promotion)

    decision = registry.settle(version, judge)
    outcome.write_text(
        json.dumps({"run": run, "version": version, "decision": decision}, indent=2) + "\n"
    )
    return f"{registry.name} version {version}. {decision}"
