"""Timing two ways of doing one thing in the same run."""

import statistics
import time
from collections.abc import Callable


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(*ways: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each way's median time. They take turns, after a round to warm up."""
    times = [[seconds_of(way) for way in ways] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def compare(what: str, plain_s: float, ours_s: float) -> None:
    print(
        f"{what}: plain {_shown(plain_s)}, wavelens {_shown(ours_s)}, {plain_s / ours_s:.1f}x",
        flush=True,
    )


def _shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.1f} ms"
