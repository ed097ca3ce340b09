"""Score a task's model on the test split."""

import json

import pandas as pd

from wavelens.evaluation.figures import draw_learning
from wavelens.evaluation.report import Section, save_sections
from wavelens.models.storage import StoredModel
from wavelens.pipeline.tasks import load_task, summarise
from wavelens.project import Project
from wavelens.settings import Params


def evaluate(project: Project, params: Params, task: str) -> str:
    model, definition = StoredModel.load(project.model(task)), load_task(task)
    folder = project.report(task) / "test"
    metrics, sections = definition.evaluate(model, project, params, folder)
    epochs = pd.read_csv(project.report(task) / "training.csv")
    draw_learning(epochs, definition.ERROR, folder / "learning.png")
    save_sections([*sections, Section("Learning curves", figure="learning.png")], folder)
    marked = {**metrics, "simulated": model.card["simulated"]}
    (project.report(task) / "metrics.json").write_text(json.dumps(marked, indent=2) + "\n")
    origin = "simulated" if model.card["simulated"] else "real"
    return f"On the test split of {origin} data:\n{summarise(task, metrics)}"
