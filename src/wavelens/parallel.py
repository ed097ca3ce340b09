"""One function over many items, on all cores."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from wavelens.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_WORKERS_S = 2.0  # starting them takes about half of this


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Iterator[Result]:
    """Yield the results in order, holding only a few at a time. Short jobs stay in this process."""
    return track(_results(function, items), description, len(items))


def _results(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    for done, item in enumerate(items, start=1):
        started = time.perf_counter()
        result = function(item)
        took_s = time.perf_counter() - started
        yield result
        # The first item also pays for imports and tables, so it says little about the rest.
        rest = len(items) - done
        if (done > 1 or took_s > WORTH_WORKERS_S) and rest > 1 and took_s * rest > WORTH_WORKERS_S:
            from joblib import Parallel, delayed

            workers = Parallel(n_jobs=-1, return_as="generator")
            yield from workers(map(delayed(function), items[done:]))
            return
