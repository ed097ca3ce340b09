"""One function over many items, on all cores."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from wavelens.errors import WavelensError
from wavelens.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_WORKERS_S = 2.0  # starting them can take half of this
BATCH_S = 0.05  # long enough to hide the cost of sending a batch


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Iterator[Result]:
    """Yield the results in order, holding only a few at a time. Short jobs stay in this process."""
    _keep_freed_memory()
    return track(_results(function, items), description, len(items))


def _results(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    for done, item in enumerate(items, start=1):
        started = time.perf_counter()
        result = function(item)
        took_s = time.perf_counter() - started
        yield result
        rest = len(items) - done
        # The first item also pays for imports and tables, so it says little about the rest.
        telling = done > 1 or took_s > WORTH_WORKERS_S
        if telling and min(rest, usable_cores()) > 1 and took_s * rest > WORTH_WORKERS_S:
            yield from in_workers(
                function, items[done:], min(rest, usable_cores()), batch=int(BATCH_S / took_s) + 1
            )
            return


def in_workers(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int, batch: int = 1
) -> Iterator[Result]:
    # Forking saves every worker its imports, but is safe only while there is a single thread.
    forkable = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forkable else "spawn")
    pending: deque[Future[list[Result]]] = deque()
    with ProcessPoolExecutor(workers, context, _prepare_worker, (function,)) as pool:
        try:
            for first in range(0, len(items), batch):
                pending.append(pool.submit(_run_batch, function, items[first : first + batch]))
                if len(pending) > 8 * workers:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except BrokenProcessPool as error:
            raise WavelensError("A worker died, probably for lack of memory.") from error
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()  # or Ctrl-C would wait for their work to end
            raise


def _run_batch(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [function(item) for item in items]


def _prepare_worker(_function: object) -> None:
    """Receiving the function loads its libraries, so that their threads can be limited."""
    threadpool_limits(1)
    _keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _keep_freed_memory() -> None:
    """glibc gives freed arrays back to the system, and faulting them in again costs as much as
    an FFT. Having freed one large block, it keeps those up to that size (mallopt(3))."""
    np.empty(31 * 2**20, np.uint8)
