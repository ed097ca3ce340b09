"""Datawell's history of spectral parameters, `.his`: a table with no header."""

import re
from collections.abc import Sequence
from itertools import dropwhile, product

from wavelens.buoy.formats.delimited import read_table
from wavelens.buoy.record import BuoyRecord, ContentError
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.text.cells import SEPARATORS, Layout, split_line

_NAMES = ("time", "Tp", "Dirp", "Sprp", "Tz", "Hm0 (cm)")
_STARTS_WITH_DATE = r'\s*"?(?:[A-Za-z]{3} )?\d'
_LEAST_WIDTH = 16  # further periods, bandwidths, temperatures and the battery follow


def read_datawell(content: bytes, head: Sequence[str], settings: BuoySettings) -> BuoyRecord:
    """Read the table, naming its columns by their places in Datawell's layout."""
    rows = list(dropwhile(lambda line: not re.match(_STARTS_WITH_DATE, line), head))
    for line, separator in product(rows, SEPARATORS):
        cells = split_line(line, separator)
        if len(cells) >= _LEAST_WIDTH and re.search(r"\d:\d\d|^\d{5}", cells[0]):
            names = [*_NAMES, *[""] * (len(cells) - len(_NAMES))]
            layout = Layout(separator, names, (), len(head) - len(rows))
            return read_table(content, layout, settings)
    # Datawell gives the same ending to its histories of up-crossing statistics and positions.
    raise ContentError(
        "it is not a Datawell history of spectral parameters: a time, then about 18 numbers",
        "Give the .his file that holds Hm0, whose name has no $ or GPS",
    )
