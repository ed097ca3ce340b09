"""Lines and polygons with class names, drawn onto a scene's grid."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio.features import rasterize

from wavelens.cache import file_stamp
from wavelens.common.arrays import Flags
from wavelens.errors import BadFileError

MAX_FILE_BYTES = 2**29
LINE_REACH_PX = 1.5  # to either side of a line that has no width
UNSURE_PX = 2.5  # beyond that, a crest may or may not reach: it is left unlabelled

# What a class's name means. The first that fits counts.
WAVE, SEA, IGNORED, LABELLED = "wave", "sea", "ignore", "labelled"
MEANINGS = {
    IGNORED: r"ignore|unlabel+ed|unknown|unsure|unchecked",
    LABELLED: r"label+ed|checked|reviewed",
    SEA: r"\bno[nt]? ?(internal ?)?wave|^sea$|background|look ?alike|false|ship|wake|oil|slick"
    r"|front|rain|land|swell|atmospher|wind|^0$",
    WAVE: r"^$|wave|crest|soliton|packet|\bis?ws?\b|^1$",
}


@dataclass(frozen=True)
class Labels:
    waves: Flags
    unlabelled: Flags  # where nobody has said whether there is a wave


@dataclass(frozen=True)
class Shape:
    geometry: Any  # shapely's, in the scene's pixels
    kind: str = ""
    width_px: float | None = None  # of a line


def draw(path: Path, shapes: Iterable[Shape], size: tuple[int, int]) -> Labels:
    """If any shape outlines what was labelled, all that lies outside those is unlabelled."""
    areas: dict[str, list[Any]] = {meaning: [] for meaning in MEANINGS}
    unsure = []
    for shape in shapes:
        meaning = _meaning(path, shape.kind)
        for part in shapely.get_parts(shape.geometry):
            if shapely.get_dimensions(part) == 0 and meaning != SEA:
                raise BadFileError(path, "it holds a point", "Draw crests as lines or polygons")
            if shapely.get_dimensions(part) < 2:
                part = part.buffer(max((shape.width_px or 0) / 2, LINE_REACH_PX), cap_style="flat")
                unsure += [part.buffer(UNSURE_PX)] * (meaning == WAVE and not shape.width_px)
            areas[meaning].append(part)

    def covered(geometries: list[Any]) -> Flags:
        drawn = [each for each in geometries if not each.is_empty]
        return rasterize(drawn, size, dtype="uint8") > 0 if drawn else np.zeros(size, bool)

    waves, sea, ignored = (covered(areas[meaning]) for meaning in (WAVE, SEA, IGNORED))
    unlabelled = covered(unsure) & ~waves & ~sea
    if areas[LABELLED]:
        ignored |= ~covered(areas[LABELLED]) & ~sea
    return Labels(waves & ~sea & ~ignored, unlabelled | ignored)


def _meaning(path: Path, kind: str) -> str:
    words = re.sub(r"[\W_]+", " ", kind.lower()).strip()
    for meaning, pattern in MEANINGS.items():
        if re.search(pattern, words):
            return meaning
    remedy = f"Call it {WAVE}, {SEA}, {IGNORED} or {LABELLED}"
    raise BadFileError(path, f"it is not clear whether its class {kind[:40]!r} is a wave", remedy)


@contextmanager
def blaming_file(path: Path) -> Iterator[None]:
    """Blame the file for whatever is not as its format says."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadFileError(path, "it is over 512 MiB", "Split it by scene")
        yield
    except BadFileError:
        raise
    except Exception as error:
        cause = (
            f"it is damaged, or not a file of labels ({type(error).__name__}: {str(error)[:80]})"
        )
        raise BadFileError(path, cause, "Export it again") from error


def read_json(path: Path) -> dict[str, Any]:
    with blaming_file(path):
        return _parsed(path, file_stamp(path))


@lru_cache(2)  # one file may label hundreds of scenes
def _parsed(path: Path, _stamp: str) -> dict[str, Any]:
    return {**json.loads(path.read_bytes())}
