"""Site projects, driven as users drive them."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent


def run(folder: Path, program: str, *arguments: object) -> tuple[float, float, str]:
    """Seconds, the peak gigabytes of all its processes together, and what it printed."""
    log, started, peak = folder.parent / "command.log", time.perf_counter(), 0
    with log.open("w") as output:
        command = [BIN / program, *map(str, arguments)]
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        while not psutil.wait_procs([process], timeout=1)[0]:
            peak = max(peak, sum(map(_memory, [process, *process.children(recursive=True)])))
    if process.returncode:
        sys.exit(log.read_text())
    return time.perf_counter() - started, peak / 1e9, log.read_text()


def _memory(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.Error:
        return 0


def new_project(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run(folder, "wavelens", "init", ".")
    return folder
