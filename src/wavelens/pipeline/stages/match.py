"""Label the usable sequences, and split them into training, validation and test."""

import json
from dataclasses import asdict

import pandas as pd

from wavelens.pipeline.examples import label_and_split, require_enough, usable_sequences
from wavelens.pipeline.faults import report_faults
from wavelens.project import Project
from wavelens.settings import Params


def match(project: Project, params: Params) -> str:
    sequences = pd.read_parquet(project.table("sequences"))
    labels = pd.read_parquet(project.table("labels"))
    usable, faults = usable_sequences(sequences)
    report_faults(faults, project, "match")
    examples = label_and_split(usable, labels, params)
    require_enough(examples, params)
    examples.to_parquet(project.table("wave_height"))
    # Training stores these in the model, so a change in them must reach it.
    reading = {**asdict(params.station), "extract": asdict(params.extract)}
    (project.processed("wave_height") / "reading.json").write_text(json.dumps(reading, indent=2))
    sides = ", ".join(f"{count} {side}" for side, count in examples.split.value_counts().items())
    return (
        f"{len(examples)} labelled sequences ({sides}); "
        f"{len(usable) - len(examples)} have no label and {len(faults)} are unusable."
    )
