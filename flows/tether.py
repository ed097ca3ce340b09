"""Run a command that cannot outlive its caller, however the caller dies.

The command runs under a keeper, in a process group of its own. The keeper reads a pipe from the
caller, and kills the whole group when that closes: on a time-out, a cancellation or SIGKILL.
"""

import os
import signal
import subprocess
import sys
import threading
from typing import Any


def tethered(command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    """Start a command that ends with the `with` block around it, or with this process."""
    keeper = [sys.executable, "-P", __file__, *command]
    return subprocess.Popen(keeper, stdin=subprocess.PIPE, start_new_session=True, **options)


def _keep(command: list[str]) -> int:
    def kill_all_when_cut() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=kill_all_when_cut, daemon=True).start()
    return subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode


if __name__ == "__main__":
    sys.exit(_keep(sys.argv[1:]))
