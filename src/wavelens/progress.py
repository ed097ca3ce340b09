"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

LOG_INTERVAL_S = 10.0


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `items` under a bar on a terminal, or with an occasional line in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track as bar

        yield from bar(items, description, total, console=Console(stderr=True), transient=True)
        return
    reported = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - reported > LOG_INTERVAL_S:
            print(f"{description}: {done} of {total}", file=sys.stderr, flush=True)
            reported = time.monotonic()
        yield item
