"""Errors that users can mend. The command line prints them without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


class WavelensError(Exception):
    """Something is wrong with the input or the settings; the message says how to mend it."""


class TooLittleDataError(WavelensError):
    """Nothing is broken, but there is not yet enough to train on."""


class DiskFullError(WavelensError):
    """Work has paused before the disk fills."""


class NoChampionError(WavelensError):
    """No model has been promoted yet."""


class TrainingError(WavelensError):
    """These settings do not train."""


@dataclass(frozen=True)
class Fault:
    """What is wrong with one file, and how to mend it."""

    file: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}. {self.remedy}."


def split_faults(results: Iterable[Result | Fault]) -> tuple[list[Result], list[Fault]]:
    listed = list(results)
    good = [result for result in listed if not isinstance(result, Fault)]
    return good, [result for result in listed if isinstance(result, Fault)]


class BadFileError(WavelensError):
    """A file cannot be used. `cause` is a clause and `remedy` a sentence, with no full stops."""

    def __init__(self, path: Path | str, cause: str, remedy: str) -> None:
        super().__init__(path, cause, remedy)
        self.fault = Fault(str(path), cause, remedy)

    def __str__(self) -> str:
        return str(self.fault)
