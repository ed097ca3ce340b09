"""Prefect flows and the command line."""

import atexit
import gc
import sqlite3

from wavelens.errors import WavelensError

USERS_ERRORS = WavelensError, OSError, sqlite3.DatabaseError  # these get no traceback


def explain(error: Exception) -> str:
    """The message that the command line prints for one of USERS_ERRORS."""
    if isinstance(error, sqlite3.OperationalError):
        return f"Error: a database failed ({error}). Is the disk full, or the project read-only?"
    if isinstance(error, sqlite3.DatabaseError):
        return (
            f"Error: a database is damaged ({error}). Delete .wavelens/cache.db, which is only "
            "a cache; if that is not the one, restore mlflow.db."
        )
    return f"Error: {error}"


def collect_garbage_rarely() -> None:
    """Importing these libraries makes a million lasting objects. Searching them for garbage,
    over and over and once more at exit, would be a third of a short command's time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
