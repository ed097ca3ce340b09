"""The script that MLflow runs to load a registered model. Its input is a column of paths."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from wavelens.errors import WavelensError
from wavelens.models.storage import StoredModel
from wavelens.task import task_named


class ServedModel(PythonModel):  # type: ignore[misc]
    def load_context(self, context: Any) -> None:
        stored = StoredModel.load(Path(context.artifacts["model"]))
        self.answer = task_named(stored.card["task"]).serve(stored)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        table, faults = self.answer([Path(path) for path in model_input["path"]])
        if faults:  # a table has no place for them, and a missing row is easily overlooked
            raise WavelensError("\n".join(map(str, faults)))
        return table


set_model(ServedModel())
