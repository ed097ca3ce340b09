"""Train a task's model, carrying on from its checkpoint if there is one."""

from dataclasses import asdict

import pandas as pd

from wavelens import __version__
from wavelens.cache import fingerprint
from wavelens.files import write_csv
from wavelens.pipeline.tasks import examples_digest, train_task
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.training.loop import Watch


def train(project: Project, params: Params, task: str) -> str:
    training = fingerprint(examples_digest(project, task), getattr(params, task), __version__)
    checkpoint = project.state / "checkpoints" / f"{task}-{training}.safetensors"
    model, history = train_task(project, params, task, Watch(checkpoint))
    model.save(project.model(task))
    epochs = pd.DataFrame(map(asdict, history)).rename(columns={"number": "epoch"})
    write_csv(epochs, project.report(task) / "training.csv")
    checkpoint.unlink(missing_ok=True)
    return f"{len(history)} epochs; validation error {history[-1].validation_error:.3f}."
