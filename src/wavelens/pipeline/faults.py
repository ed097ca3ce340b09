"""Tell the user what a stage left out."""

import os
import sys
from dataclasses import replace

from wavelens.errors import Fault
from wavelens.files import write_faults
from wavelens.project import Project

PRINTED = 10


def from_root(faults: list[Fault], project: Project) -> list[Fault]:
    """Each fault once, with its file named from the project's root."""
    root = f"{project.root}{os.sep}"
    return list(dict.fromkeys(replace(f, file=f.file.removeprefix(root)) for f in faults))


def report_faults(faults: list[Fault], project: Project, stage: str) -> None:
    faults = from_root(faults, project)
    table = project.report(stage) / "faults.csv"
    write_faults(faults, table)
    for fault in faults[:PRINTED]:
        print(fault, file=sys.stderr)
    if len(faults) > PRINTED:
        more = len(faults) - PRINTED
        print(f"... and {more} more in {table.relative_to(project.root)}", file=sys.stderr)
