"""Prefect flows and the command line."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Importing these libraries makes a million lasting objects. Searching them for garbage,
    over and over and once more at exit, would be a third of a short command's time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
