"""The operating system's file locks, which no crash can leave taken."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


def try_lock(file: IO[Any], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(path: Path, *, wait: bool = True, note: str = "") -> Iterator[IO[Any] | None]:
    """Yields the open lock file, or None if it is taken and we are not to wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        if not try_lock(file):
            if not wait:
                yield None
                return
            if note:
                print(note, file=sys.stderr, flush=True)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open() as file:
        return not try_lock(file, fcntl.LOCK_SH)
