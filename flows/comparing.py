"""The flow that compares models."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd
from prefect import tags
from prefect.task_runners import ThreadPoolTaskRunner

from wavelens.cache import fingerprint
from wavelens.common.files import write_csv
from wavelens.common.parallel import Cluster, worker_pool
from wavelens.comparison.jobs import Job, Plan, jobs_of
from wavelens.comparison.table import table_of, write_comparison
from wavelens.errors import WavelensError
from wavelens.pipeline.training import trainings_at_once
from wavelens.project import Project
from wavelens.settings import Params
from wavelens.task import Task, model_name, task_named
from wavelens.tracking.nested import ParentRun

from .cluster import on_cluster
from .runner import prepare_examples
from .runs import close_abandoned_runs, log, show_table, stage, step


def run_comparison(
    project: Project, params: Params, task: Task, lock: IO[Any], plan: Plan, out: Path
) -> pd.DataFrame:
    """Bring the task's examples up to date, then run the `compare` flow."""
    close_abandoned_runs(project)
    prepare_examples(project, task, lock)
    if plan.also and not plan.also.table(task.name).exists():
        last_stage = list(task.stages)[-1]
        raise WavelensError(f"Run `dvc repro {last_stage}` in {plan.also.root} first.")
    with tags(project.tag), on_cluster(project, params.cluster.dask_address):
        named = compare.with_options(flow_run_name=f"compare {task.name}")
        return named(project, task.name, plan, out)


@stage
def compare(project: Project, task: str, plan: Plan, out: Path) -> pd.DataFrame:
    """Train each model with each seed, unless that has been done, and write the table."""
    jobs = jobs_of(project, task_named(task), plan)
    name = f"comparison-{fingerprint([job.folder.name for job in jobs])[:8]}"
    parent = ParentRun(project.home, model_name(task), "comparison", name)
    waiting, failures = [job for job in jobs if not job.result()], {}
    print(f"Trainings: {len(jobs)}, of which {len(waiting)} are still to do.", file=sys.stderr)
    if waiting:
        count, threads = trainings_at_once(len(waiting))
        with worker_pool(count, Job.run) as pool, ThreadPoolTaskRunner[Any](count) as runner:
            common = {"pool": pool, "threads": threads, "parent": parent}
            futures = [runner.submit(train_and_score, {"job": job, **common}) for job in waiting]
            for job, future in zip(waiting, futures, strict=True):
                if isinstance(error := future.result(raise_on_failure=False), BaseException):
                    failures[job.name] = " ".join(str(error).split()) or type(error).__name__
    return tabulate(project, task, jobs, failures, parent, out)


@step
def train_and_score(job: Job, pool: Cluster, threads: int, parent: ParentRun) -> None:
    pool.submit(partial(job.run, threads))()
    result, name = job.result(), f"{job.name}, seed {job.settings.seed}"
    assert result is not None
    parent.add(name, asdict(job.settings), result.values)
    log(message := f"{name}: {task_named(job.task).error} {result.error.value():.3f}")
    print(message, file=sys.stderr, flush=True)


@step
def tabulate(
    project: Project,
    task: str,
    jobs: list[Job],
    failures: dict[str, str],
    parent: ParentRun,
    out: Path,
) -> pd.DataFrame:
    """Write the table and its page from the jobs' results, and log both to MLflow."""
    table, page = table_of(jobs, failures), out.with_suffix(".html")
    if table.error.isna().all():
        raise WavelensError("\n".join(f"{name}: {cause}" for name, cause in failures.items()))
    write_csv(table, out)
    write_comparison(table, jobs, task_named(task), task_named(task).caveats(project), page)
    parent.conclude({}, out, page)
    show_table("comparison", table[["model", "error"]].dropna().to_dict("records"))
    return table
