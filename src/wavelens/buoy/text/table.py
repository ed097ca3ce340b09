"""Named columns of text, as every text format is once it has been split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from wavelens.buoy.flags import FLAG_SUFFIXES
from wavelens.buoy.names import Heading
from wavelens.buoy.record import MEASURES


@dataclass(frozen=True)
class Table:
    """Cells, with columns numbered as `headings` and rows as the file's lines or entries.

    `ragged` marks the rows with too few or too many cells, whose values cannot be trusted.
    """

    headings: Sequence[Heading]
    cells: pd.DataFrame
    ragged: pd.Series
    row_word: str = "line"

    def positions(self, quantity: str) -> list[int]:
        """The columns that hold a quantity, best first."""
        found = [at for at in self.cells if self.headings[at].quantity == quantity]
        return sorted(found, key=lambda at: self.headings[at].rank)

    def column(self, quantity: str) -> pd.Series | None:
        return next((self.cells[at] for at in self.positions(quantity)), None)

    def only(self, rows: pd.Series) -> "Table":
        return replace(self, cells=self.cells[rows], ragged=self.ragged[rows])


def flag_names(heading: Heading) -> set[str]:
    """The keys that the column of a measure's own flags may have."""
    return {name for part in FLAG_SUFFIXES for name in (heading.key + part, part + heading.key)}


def useful_positions(headings: Sequence[Heading]) -> list[int]:
    """The columns that mean something, and the flags on measures."""
    flags = {name for each in headings if each.quantity in MEASURES for name in flag_names(each)}
    return [at for at, heading in enumerate(headings) if heading.quantity or heading.key in flags]
