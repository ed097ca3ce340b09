"""The results of a comparison, as a table and as a page."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wavelens.comparison.jobs import PICTURE, Job, Result
from wavelens.evaluation.figures import DPI, draw_error_against_latency
from wavelens.evaluation.promotion import paired_interval
from wavelens.evaluation.report import Section, cells, write_page
from wavelens.task import Task

DIFFERENCE = ["difference", "difference_low", "difference_high"]
COSTS = ["parameters", "flops", "latency_ms", "training_s", "epochs"]
STEP = ["load_ms", "forward_ms", "backward_ms", "gpu_memory_gb"]


def table_of(jobs: Sequence[Job], failures: Mapping[str, str]) -> pd.DataFrame:
    """A row for each model, with its means over the seeds. Differences are of the error."""
    results: dict[str, list[Result]] = defaultdict(list)
    for job in jobs:
        results[job.name] += filter(None, [job.result()])
    first = next((each for each in results.values() if each), [])
    rows = []
    for name, seeds in results.items():
        row: dict[str, object] = {"model": name}
        if seeds:
            errors = [each.error for each in seeds]
            row |= pd.DataFrame(each.values for each in seeds).mean().to_dict()
            row |= {"seeds": len(seeds), "error": np.mean([error.value() for error in errors])}
            if seeds is not first:
                interval = paired_interval(errors, [each.error for each in first])
                row |= dict(zip(DIFFERENCE, interval, strict=True))
            row["simulated"] = seeds[0].simulated
        rows.append(row | {"failure": failures.get(name)})
    table = pd.DataFrame(rows)
    last = ["error", *DIFFERENCE, "seeds", *COSTS, *STEP, "simulated", "failure"]
    table = table.reindex(columns=[*table.columns.drop(last, errors="ignore"), *last])
    whole = ["seeds", "parameters", "flops", "epochs"]
    return table.round(5).round(dict.fromkeys(whole, 0)).astype(dict.fromkeys(whole, "Int64"))


def write_comparison(
    table: pd.DataFrame, jobs: Sequence[Job], task: Task, caveats: Sequence[str], page: Path
) -> None:
    """Write the page: scores, differences, costs, and each model's picture."""
    scored = table.dropna(subset="error").set_index("model")
    scores = scored.loc[:, :"error"].drop(columns="error")
    elsewhere = scores.filter(regex="^also_").rename(columns=lambda name: name[len("also_") :])
    costs = scored[COSTS].assign(flops=scored.flops / 1e9).rename(columns={"flops": "GFLOPs"})
    sections = [
        Section(
            "Scores",
            " ".join(["On the test split, as means over the seeds.", *caveats]),
            tables=[cells(scores.filter(regex="^(?!also_)"))],
        ),
        Section(
            "Differences",
            f"In {task.error}, from {scored.index[0]}. The 95% intervals resample the test's "
            "blocks, paired, and the seeds. One that holds 0 shows no difference.",
            "differences.png",
            [cells(scored[["error", *DIFFERENCE, "seeds"]])],
        ),
        Section(
            "Costs",
            "FLOPs and latency are for one input, and a multiply-add counts as two. "
            "The second table times one step of training.",
            "latency.png",
            [cells(costs), cells(scored[STEP].dropna(how="all").dropna(how="all", axis=1))],
        ),
    ]
    if len(elsewhere.columns):
        sections.append(Section("Second project", "On all its examples.", "", [cells(elsewhere)]))
    if failed := [
        f"{row.model}: {row.failure}" for row in table.dropna(subset="failure").itertuples()
    ]:
        sections.append(Section("Failed", " ".join(failed)))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _draw_differences(scored, task.error, folder / "differences.png")
        draw_error_against_latency(scored, task.error, folder / "latency.png")
        pictures = {job.name: job.folder / PICTURE for job in reversed(jobs)}
        for number, name in enumerate(scored.index):
            if pictures[name].exists():
                shutil.copy(pictures[name], folder / f"{number}.png")
                sections.append(Section(name, figure=f"{number}.png"))
        write_page(page, "Models compared", sections, folder, bool(scored.simulated.any()))


def _draw_differences(scored: pd.DataFrame, error_name: str, path: Path) -> None:
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(scored)), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(scored))
    axes.axvline(0, color="0.6")
    axes.hlines(rows, scored.difference_low, scored.difference_high, linewidth=3)
    axes.plot(scored.difference.fillna(0), rows, "o")
    axes.set_yticks(rows, scored.index, parse_math=False)
    axes.set(xlabel=f"{error_name}, less the first model's", ylim=(len(rows) - 0.5, -0.5))
    figure.savefig(path, dpi=DPI)
