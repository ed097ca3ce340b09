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


def seconds_to_start(folder: Path, command: str, ready: str) -> float:
    """Until a command that runs on has printed `ready`. It is then stopped."""
    started, arguments = time.perf_counter(), [BIN / "wavelens", *command.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        if not any(ready in line for line in process.stdout):
            sys.exit(f"`wavelens {command}` did not start.")
        seconds = time.perf_counter() - started
        process.terminate()
        process.communicate()
    return seconds


def _memory(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.Error:
        return 0


def new_project(folder: Path, epochs: int | None = None) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run(folder, "wavelens", "init", ".")
    if epochs:
        params = folder / "params.yaml"
        params.write_text(params.read_text().replace("epochs: null", f"epochs: {epochs}"))
    return folder
