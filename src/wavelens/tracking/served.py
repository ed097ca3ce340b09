"""The script that MLflow runs to load a registered model. Its input is a column of paths."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from wavelens.cache import Cache
from wavelens.errors import WavelensError
from wavelens.models.storage import StoredModel
from wavelens.wave_height.model import HeightModel
from wavelens.wave_height.predict import predict


class ServedModel(PythonModel):  # type: ignore[misc]
    def load_context(self, context: Any) -> None:
        self.model = HeightModel.of(StoredModel.load(Path(context.artifacts["model"])))

    def predict(self, context, model_input: pd.DataFrame, params=None) -> pd.DataFrame:  # type: ignore[no-untyped-def]
        table, faults = predict([Path(path) for path in model_input["path"]], self.model, Cache())
        if faults:  # a table has no place for them, and a missing row is easily overlooked
            raise WavelensError("\n".join(map(str, faults)))
        return table


set_model(ServedModel())
