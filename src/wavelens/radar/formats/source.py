"""What the formats have in common."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import prod
from pathlib import Path

from wavelens.errors import BadFileError
from wavelens.radar.settings import RadarSettings, Site

MAX_SAMPLES = 2**30  # 256 turns of 2048 rays of 2048 samples
MAX_ZONE_SAMPLES = 2**28  # 256 frames of 1024 x 1024 cells
MAX_FRAMES = 2**14  # unevenly timed ones cost memory by their square
MIN_FRAMES = 4
MIN_CELLS = 8

FETCH_AGAIN = "Copy or export it again"


@dataclass(frozen=True)
class Source:
    """The raw data that is read in one go: a file, a folder of frames, or part of a stream."""

    format: str
    files: tuple[Path, ...]
    span_ms: tuple[int, int] | None = None  # of a stream: the first and last frame's time

    @property
    def path(self) -> Path:
        """The name that messages give it."""
        return self.files[0].parent if self.format == "images" else self.files[0]


@dataclass(frozen=True)
class Station:
    """The settings that reading depends on."""

    site: Site
    radar: RadarSettings


def check_size(path: Path, shape: tuple[int, ...], limit: int = MAX_ZONE_SAMPLES) -> None:
    """Refuse (time, ., .) data that is too large to read, or too small to transform."""
    size = " x ".join(map(str, shape))
    if prod(shape) > limit:
        cause = f"its {size} samples are over the limit of {limit:,}"
        raise BadFileError(path, cause, "Cut it into shorter recordings or smaller zones")
    if shape[0] > MAX_FRAMES:
        cause = f"its {shape[0]:,} frames are over the limit of {MAX_FRAMES:,}"
        raise BadFileError(path, cause, "Cut it into shorter recordings")
    if shape[0] < MIN_FRAMES or min(shape[1:]) < MIN_CELLS:
        cause = f"its {size} samples are too few for a spectrum"
        remedy = f"Give at least {MIN_FRAMES} frames of {MIN_CELLS} x {MIN_CELLS} cells"
        raise BadFileError(path, cause, remedy)


@contextmanager
def blaming_file(path: Path) -> Iterator[None]:
    """Blame the file for whatever goes wrong: each decoder fails on bad bytes in its own way."""
    try:
        yield
    except BadFileError:
        raise
    except Exception as error:
        detail = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise BadFileError(path, _diagnosis(path, detail.splitlines()[0]), FETCH_AGAIN) from error


def _diagnosis(path: Path, detail: str) -> str:
    with suppress(OSError), path.open("rb") as file:
        head = file.read(256).lower()
        if not head:
            return "it is empty"
        if b"<html" in head or b"<!doctype html" in head:
            return "it is a web page, probably from a failed download"
    return f"it is damaged, cut short or of another type ({detail[:100]})"
