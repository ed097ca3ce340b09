"""The commands that a flow runs, as its subflows and within its time."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from wavelens.errors import DiskFullError, TooLittleDataError, WavelensError
from wavelens.project import Project

from .tether import tethered

BUSY = "Waiting for another run of this project to finish."
ERROR_LOG = "WAVELENS_ERROR_LOG"
HARMLESS = {kind.__name__: kind for kind in (TooLittleDataError, DiskFullError)}


def pass_up(error: WavelensError) -> None:
    """Tell the flow above, if any, why a stage stopped: DVC passes on only that it did."""
    if path := os.environ.get(ERROR_LOG):
        with Path(path).open("a", encoding="utf-8") as log:
            print(json.dumps([type(error).__name__, str(error)]), file=log)


@dataclass
class Children:
    project: Project
    lock: IO[Any]
    environment: dict[str, str]
    timeout_min: float | None = None
    started: float = field(default_factory=time.monotonic)

    def stage(self, name: str) -> None:
        self._run("wavelens.flows", "stage", name)

    def dvc(self, *arguments: str) -> None:
        self._run("dvc", *arguments)

    def _run(self, module: str, *arguments: str) -> None:
        log = self.project.state / "errors.jsonl"
        log.write_text("")
        # A worker or a service has no activated environment, and dvc.yaml calls `wavelens`.
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
        environment = os.environ | self.environment | {ERROR_LOG: str(log), "PATH": path}
        left_s = self.timeout_min and self.started + 60 * self.timeout_min - time.monotonic()
        command = [sys.executable, "-m", module, *arguments]
        try:
            # The keeper shares the lock, so the next run starts only when all of this one is dead.
            shared = [self.lock.fileno()]
            with tethered(
                command, cwd=self.project.root, env=environment, pass_fds=shared
            ) as child:
                code = child.wait(left_s)
        except subprocess.TimeoutExpired:
            raise WavelensError(
                f"The run timed out after {self.timeout_min:g} minutes (retrain.timeout_min)."
            ) from None
        if code:
            causes = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
            # One task's want of data must not hide the other's failure.
            causes.sort(key=lambda cause: cause[0] in HARMLESS)
            kind, message = causes[0] if causes else ("", f"`{' '.join(command[2:])}` failed.")
            raise HARMLESS.get(kind, WavelensError)(message)
