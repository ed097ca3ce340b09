"""The stages that every task shares: train, evaluate, register."""

import json
from dataclasses import asdict
from functools import partial

import pandas as pd

from wavelens import __version__
from wavelens.cache import Cache, fingerprint
from wavelens.evaluation.promotion import Decision, decide
from wavelens.evaluation.report import Section, save_sections, write_report
from wavelens.files import list_files, write_csv
from wavelens.models.storage import CARD, StoredModel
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
    from wavelens.evaluation.figures import draw_learning  # matplotlib is slow to load

    model, definition = StoredModel.load(project.model(task)), load_task(task)
    folder = project.report(task) / "test"
    metrics, sections = definition.evaluate(model, project, params, folder)
    epochs = pd.read_csv(project.report(task) / "training.csv")
    draw_learning(epochs, definition.ERROR, folder / "learning.png")
    save_sections([*sections, Section("Learning curves", figure="learning.png")], folder)
    marked = {**metrics, "simulated": model.card["simulated"]}
    (project.report(task) / "metrics.json").write_text(json.dumps(marked, indent=2) + "\n")
    origin = "simulated" if model.card["simulated"] else "real"
    return f"On the test split of {origin} data:\n{definition.summarise(metrics)}"


def register(project: Project, params: Params, task: str) -> str:
    """Every step finds its own earlier work, so a rerun or a restart doubles nothing."""
    from wavelens.tracking.registry import Registry  # MLflow is slow to load

    registry, definition = Registry(project.home, task), load_task(task)
    run = registry.log_run(project.model(task), project.report(task))
    outcome: dict[str, object] = {"run": run}

    def judge(version: int, champion: int | None) -> Decision:
        ours = definition.score(registry.load(version), project, params)
        theirs = definition.score(registry.load(champion), project, params) if champion else None
        return decide(ours, theirs, params.promotion)

    if project.in_experiment:
        title = f"{registry.name} experiment"
        decision = (
            f"Logged as MLflow run {run}; no alias moved. "
            f"To register it: dvc repro --force --single-item register@{task}"
        )
    else:
        version = registry.register(run, snapshot(project, f"Train {registry.name}"))
        title = f"{registry.name} version {version}"
        decision = registry.settle(version, partial(judge, version))
        outcome |= {"version": version, "decision": decision}

    folder, card = project.report(task), json.loads((project.model(task) / CARD).read_bytes())
    write_report(folder / "test", title, card, decision, page := folder / "report.html")
    registry.attach(run, page)
    (folder / "registration.json").write_text(json.dumps(outcome, indent=2) + "\n")
    return f"{title}. {decision}\nThe report is {page.relative_to(project.root)}."
