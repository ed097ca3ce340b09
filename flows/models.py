"""From any task's examples to its champion: the stages train, evaluate and register."""

import json
from dataclasses import asdict

from wavelens.evaluation.report import write_report
from wavelens.evaluation.settings import PromotionSettings
from wavelens.models.storage import read_card
from wavelens.pipeline import training
from wavelens.pipeline.history import snapshot
from wavelens.project import Project
from wavelens.task import model_name, task_named
from wavelens.tracking.registry import Registry, export_champions
from wavelens.tracking.runs import TrainingRun
from wavelens.training.loop import Epoch
from wavelens.training.recipe import Recipe

from .runs import conclude, log, show_image, show_table, stage, step


@stage
def train(project: Project, task: str, settings: Recipe) -> str:
    """Train the task's model, with its curves live in MLflow."""
    with TrainingRun.start(project, task_named(task), asdict(settings)) as run:
        log(f"The MLflow run is {run.id}.")
        history = fit_model(project, task, settings, run)
    return conclude(f"{len(history)} epochs; validation error {history[-1].validation_error:.3f}.")


@stage
def evaluate(project: Project, task: str) -> str:
    """Score the model on the test split."""
    metrics = score_test_split(project, task)
    show_figures(project, task)
    origin = "simulated" if metrics["simulated"] else "real"
    return conclude(f"On the test split of {origin} data:\n{task_named(task).summarise(metrics)}")


@stage
def register(project: Project, task: str, promotion: PromotionSettings) -> str:
    """Register the model and judge it. Each step finds its earlier work, and doubles nothing."""
    run = log_results(project, task)
    outcome: dict[str, object] = {"run": run.id}
    if project.in_experiment:
        title = f"{model_name(task)} experiment"
        decision = (
            f"Logged as MLflow run {run.id}; no alias moved. "
            f"To register it: dvc repro --force --single-item register@{task}"
        )
    else:
        version = register_version(project, task, run)
        title = f"{model_name(task)} version {version}"
        decision = judge_version(project, task, version, promotion)
        outcome |= {"version": version, "decision": decision}
    page = publish_report(project, task, run, title, decision)
    (project.report(task) / "registration.json").write_text(json.dumps(outcome, indent=2) + "\n")
    return conclude(f"{title}. {decision}\nThe report is {page}.")


@step
def fit_model(project: Project, task: str, settings: Recipe, run: TrainingRun) -> list[Epoch]:
    log(f"Training the {settings.preset} preset for {settings.epochs} epochs.")
    history = training.train_and_save(project, task_named(task), settings, run)
    show_table(f"{model_name(task)}-epochs", list(map(asdict, history)))
    return history


@step
def score_test_split(project: Project, task: str) -> dict[str, float]:
    metrics = training.evaluate_model(project, task_named(task))
    rows = [{"metric": name, "value": round(value, 4)} for name, value in metrics.items()]
    show_table(f"{model_name(task)}-metrics", rows)
    log(f"Measured {len(rows)} figures.")
    return metrics


@step
def show_figures(project: Project, task: str) -> None:
    for figure in sorted((project.report(task) / "test").glob("*.png")):
        show_image(model_name(f"{task}-{figure.stem}"), figure)
        log(f"Drew {figure.name}.")


@step
def log_results(project: Project, task: str) -> TrainingRun:
    run = TrainingRun.of_model(project, task_named(task))
    run.log_results(project.model(task), project.report(task))
    log(f"The model and its scores are in MLflow run {run.id}.")
    return run


@step
def register_version(project: Project, task: str, run: TrainingRun) -> int:
    commit = snapshot(project, f"Train {model_name(task)}")
    version = Registry(project.home, task).register(run.id, commit)
    log(f"It is version {version}; commit {commit} holds its data and settings.")
    return version


@step
def judge_version(project: Project, task: str, version: int, promotion: PromotionSettings) -> str:
    log(decision := training.judge_version(project, task_named(task), version, promotion))
    return decision


@step
def publish_report(project: Project, task: str, run: TrainingRun, title: str, decision: str) -> str:
    page = project.report(task) / "report.html"
    write_report(page.with_name("test"), title, read_card(project.model(task)), decision, page)
    run.attach(page)
    export_champions(project.home)  # as of the store's last change
    log(f"Wrote {page.name}.")
    return str(page.relative_to(project.root))
