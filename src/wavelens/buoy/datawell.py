"""Datawell's history of spectral parameters, `.his`: a table with no header."""

import re
from collections.abc import Sequence

from wavelens.buoy.cells import SEPARATORS, Layout, split_line
from wavelens.buoy.delimited import read_table
from wavelens.buoy.record import ContentError, Record
from wavelens.buoy.settings import BuoySettings

_NAMES = ("time", "Tp", "Dirp", "Sprp", "Tz", "Hm0 (cm)")
_WIDTH = 19  # further periods, bandwidths, temperatures and the battery follow


def read_datawell(content: bytes, head: Sequence[str], settings: BuoySettings) -> Record:
    for number, line in enumerate(head):
        for separator in SEPARATORS:
            cells = split_line(line, separator)
            if len(cells) >= _WIDTH and re.search(r"\d:\d\d", cells[0]):
                names = [*_NAMES, *[""] * (len(cells) - len(_NAMES))]
                return read_table(content, Layout(separator, names, (), number), settings)
    # Datawell gives the same ending to its histories of up-crossing statistics and positions.
    raise ContentError(
        f"it is not a Datawell history of spectral parameters, which has {_WIDTH} columns",
        "Give the .his file that holds Hm0, whose name has no $ or GPS",
    )
