"""A study in MLflow: one run, with a nested run for each trial."""

import math
from pathlib import Path

from mlflow.entities import Metric, Param, Run

from wavelens.tracking.store import experiment_id, open_store
from wavelens.tracking.studies import Outcome


class StudyLog:
    def __init__(self, home: Path, model_name: str, study: str) -> None:
        self._client = open_store(home)
        self._experiment = experiment_id(self._client, home, model_name)
        found = self._client.search_runs([self._experiment], f"tags.study = '{study}'")
        self._parent = (found[0] if found else self._start(study, {"study": study})).info.run_id
        self._client.set_terminated(self._parent)

    def add(self, outcome: Outcome) -> None:
        tags = {"mlflow.parentRunId": self._parent, "state": outcome.state}
        run = self._start(f"trial {outcome.number}", tags).info
        values = {"validation_error": outcome.error, **outcome.notes}
        metrics = [
            Metric(k, v, run.start_time, 0) for k, v in values.items() if v and math.isfinite(v)
        ]
        params = [Param(key.replace(",", ""), str(value)) for key, value in outcome.choice.items()]
        self._client.log_batch(run.run_id, metrics, params)
        self._client.set_terminated(run.run_id)

    def _start(self, name: str, tags: dict[str, str]) -> Run:
        return self._client.create_run(self._experiment, tags=tags, run_name=name)
