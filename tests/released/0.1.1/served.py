"""The script that MLflow runs to load a registered model. Its input is a column of paths."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from wavelens.errors import Fault, WavelensError
from wavelens.models.storage import StoredModel
from wavelens.tracking.packaging import OUTPUTS

Answer = Callable[[list[Path]], tuple[pd.DataFrame, list[Fault]]]


# Each task imports its own libraries, because a served model has only those.
def wave_height(stored: StoredModel) -> Answer:
    from wavelens.cache import Cache
    from wavelens.wave_height.predict import Predictor

    predictor = Predictor.restore(stored)
    return lambda paths: predictor.predict(paths, Cache())


def internal_waves(stored: StoredModel) -> Answer:
    from wavelens.internal_waves.segment import segment

    def summarise(paths: list[Path]) -> tuple[pd.DataFrame, list[Fault]]:
        with tempfile.TemporaryDirectory() as out:
            summary, faults = segment(paths, stored, Path(out))
            crests = [Path(out, f"{name}_crests.geojson").read_text() for name in summary.scene]
        return summary.assign(crests_geojson=crests)[list(OUTPUTS["internal_waves"])], faults

    return summarise


class ServedModel(PythonModel):  # type: ignore[misc]
    def load_context(self, context: Any) -> None:
        stored = StoredModel.load(Path(context.artifacts["model"]))
        tasks = {"wave_height": wave_height, "internal_waves": internal_waves}
        self.answer = tasks[stored.card["task"]](stored)

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        table, faults = self.answer([Path(path) for path in model_input["path"]])
        if faults:  # a table has no place for them, and a missing row is easily overlooked
            raise WavelensError("\n".join(map(str, faults)))
        return table


set_model(ServedModel())
