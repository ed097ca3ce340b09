"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

BAR_INTERVAL_S = 0.1
LOG_INTERVAL_S = 10.0


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `items` under a bar on a terminal, or with an occasional line in a log."""
    if not sys.stderr.isatty():

        def log(done: int) -> None:
            print(f"{description}: {done} of {total}", file=sys.stderr, flush=True)

        yield from _reporting(items, log, LOG_INTERVAL_S)
        return

    from rich.console import Console
    from rich.progress import Progress

    # With no refreshing thread, so that the work is still free to fork.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(description, total=total)
        yield from _reporting(
            items, lambda done: bar.update(task, completed=done, refresh=True), BAR_INTERVAL_S
        )


def _reporting(items: Iterable[T], report: Callable[[int], None], interval_s: float) -> Iterator[T]:
    reported = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - reported > interval_s:
            report(done)
            reported = time.monotonic()
        yield item
