"""One function over many items, on all cores or on a cluster.

joblib takes 1.6 to 2.2 times as long for a command's jobs (`python -m benchmarks workers`). It
always starts new interpreters, where here a short job starts none and a long one forks if it can.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from wavelens.common.progress import track
from wavelens.errors import WavelensError

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_WORKERS_S = 2.0  # starting them can take half of this
BATCH_S = 0.05  # long enough to hide the cost of sending a batch
CLUSTER_BATCH_S = 1.0  # the same, of a task that Prefect records


class Cluster(Protocol):
    def workers(self) -> int: ...

    def submit(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Start the work, and return what waits for its result."""


CLUSTER: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
_IN_WORKER = ContextVar("in_worker", default=False)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    description: str,
    uses_all_cores: bool = False,
) -> Iterator[Result]:
    """Yield the results in order, holding only a few at a time. Short jobs stay in this process.

    Only a cluster can speed up a function that `uses_all_cores` by itself.
    """
    _keep_freed_memory()
    workers = 1 if uses_all_cores or _IN_WORKER.get() else usable_cores()
    return track(_results(function, items, workers), description, len(items))


def _results(
    function: Callable[[Item], Result], items: Sequence[Item], cores: int
) -> Iterator[Result]:
    for done, item in enumerate(items, start=1):
        started = time.perf_counter()
        result = function(item)
        took_s = time.perf_counter() - started
        yield result
        rest, cluster = len(items) - done, CLUSTER.get()
        # The first item also pays for imports and tables, so it says little about the rest.
        telling = done > 1 or took_s > WORTH_WORKERS_S
        if telling and rest > 1 and (cluster or cores > 1) and took_s * rest > WORTH_WORKERS_S:
            batch = int((CLUSTER_BATCH_S if cluster else BATCH_S) / took_s) + 1
            yield from in_workers(function, items[done:], min(rest, cores), batch)
            return


def in_workers(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int, batch: int = 1
) -> Iterator[Result]:
    """Yield `function` of each item in order, computed `batch` items at a time by workers."""
    pending: deque[Callable[[], list[Result]]] = deque()
    with worker_pool(workers, function) as pool:
        ahead = 8 * pool.workers()
        for first in range(0, len(items), batch):
            pending.append(pool.submit(partial(_run_batch, function, items[first : first + batch])))
            if len(pending) > ahead:
                yield from pending.popleft()()
        while pending:
            yield from pending.popleft()()


def worker_pool(workers: int, function: object) -> AbstractContextManager[Cluster]:
    """The cluster if there is one, or else this many processes, ready to run `function`."""
    cluster = CLUSTER.get()
    return nullcontext(cluster) if cluster else _processes(workers, function)


@dataclass(frozen=True)
class _Processes:
    pool: ProcessPoolExecutor
    count: int

    def workers(self) -> int:
        return self.count

    def submit(self, work: Callable[[], Result]) -> Callable[[], Result]:
        return self.pool.submit(work).result


@contextmanager
def _processes(count: int, function: object) -> Iterator[Cluster]:
    # Forking saves every worker its imports, but is safe only while there is a single thread.
    forkable = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forkable else "spawn")
    with ProcessPoolExecutor(count, context, _prepare_worker, (function,)) as pool:
        try:
            yield _Processes(pool, count)
        except BrokenProcessPool as error:
            raise WavelensError("A worker died, probably for lack of memory.") from error
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()  # or Ctrl-C would wait for their work to end
            raise


def _run_batch(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    _IN_WORKER.set(True)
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
