"""A study or a comparison in MLflow: one run, with a nested run for each training."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param

from wavelens.tracking.store import as_metrics, experiment_id, open_store


class ParentRun:
    def __init__(self, home: Path, model_name: str, kind: str, name: str) -> None:
        """The run with the tag `kind` of this name is taken up again, if there is one."""
        self._client = open_store(home)
        self._experiment = experiment_id(self._client, home, model_name)
        found = self._client.search_runs([self._experiment], f"tags.{kind} = '{name}'")
        self._id = found[0].info.run_id if found else self._start(name, {kind: name})
        self._client.set_terminated(self._id)

    def add(
        self,
        name: str,
        settings: Mapping[str, Any],
        metrics: Mapping[str, float | None],
        **tags: str,
    ) -> None:
        run = self._start(name, {"mlflow.parentRunId": self._id, **tags})
        params = [Param(key, str(value)) for key, value in settings.items()]
        self._client.log_batch(run, _finite(metrics), params)
        self._client.set_terminated(run)

    def conclude(self, metrics: Mapping[str, float | None], *files: Path, **tags: str) -> None:
        """Log the outcome. Words go in as tags, which unlike parameters can change on resuming."""
        self._client.log_batch(self._id, _finite(metrics))
        for key, value in tags.items():
            self._client.set_tag(self._id, key, value)
        for file in files:
            self._client.log_artifact(self._id, str(file))

    def _start(self, name: str, tags: dict[str, str]) -> str:
        return str(self._client.create_run(self._experiment, tags=tags, run_name=name).info.run_id)


def _finite(metrics: Mapping[str, float | None]) -> list[Metric]:
    known = {name: value for name, value in metrics.items() if value is not None}
    return as_metrics({name: value for name, value in known.items() if math.isfinite(value)})
