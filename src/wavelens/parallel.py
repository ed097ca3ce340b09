"""One function over many items, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from wavelens.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, worthwhile: int = 2
) -> Iterator[Result]:
    """Yield the results in order, holding only a few at a time.

    Starting the workers takes about a second, so fewer than `worthwhile` items run in this process.
    """
    results: Iterator[Result]
    if len(items) < worthwhile:
        results = map(function, items)
    else:
        from joblib import Parallel, delayed

        results = Parallel(n_jobs=-1, return_as="generator")(map(delayed(function), items))
    return track(results, description, len(items))
