"""Log a task's model to MLflow, judge it against the champion, and write its report."""

import json
from functools import partial

from wavelens.evaluation.promotion import Decision, decide
from wavelens.evaluation.report import write_report
from wavelens.models.storage import CARD
from wavelens.pipeline.history import snapshot
from wavelens.pipeline.tasks import load_task
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.tracking.registry import Registry


def register(project: Project, params: Params, task: str) -> str:
    """Every step finds its own earlier work, so a rerun or a restart doubles nothing."""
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
