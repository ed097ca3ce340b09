"""Tables with one value a row and a column that names it, as the Copernicus toolbox writes."""

from collections.abc import Sequence

import pandas as pd

from wavelens.buoy.names import Heading, understand
from wavelens.buoy.record import MEASURES, ContentError, excerpt
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.text.table import Table


def is_stacked(headings: Sequence[Heading]) -> bool:
    quantities = {heading.quantity for heading in headings}
    return quantities >= {"variable", "value"} and "hs" not in quantities


def unstack(table: Table, settings: BuoySettings) -> Table:
    """The rows of the height, with the other measures of their time and station beside them."""
    variables, values = (table.cells[table.positions(name)[0]] for name in ("variable", "value"))
    units = table.column("unit")
    named = sorted(
        (
            (understand(name, "" if units is None else units[row], settings.height_column), name)
            for row, name in variables.drop_duplicates().items()
        ),
        key=lambda pair: pair[0].rank,
    )
    best = {h.quantity: (h, name) for h, name in reversed(named) if h.quantity in MEASURES}
    if "hs" not in best:
        listing = excerpt(", ".join(name for _, name in named), 120)
        raise ContentError(
            f"none of its variables is a significant wave height: {listing}",
            "Export that too, or name it with buoy.height_column in params.yaml",
        )
    heights = table.only((variables == best["hs"][1]) | table.ragged)
    keys = [at for name in ("time", "date", "station") for at in table.positions(name)]
    occasion = table.cells.groupby(keys).ngroup()
    columns: list[pd.Series] = []
    for heading, name in best.values():
        own = (variables == name) & ~table.ragged
        by_occasion = values[own].groupby(occasion[own]).last()
        column = values if heading.quantity == "hs" else occasion.map(by_occasion).fillna("")
        columns.append(column[heights.cells.index].astype("str"))
    added = pd.DataFrame(dict(enumerate(columns, start=len(table.headings))))
    headings = [*table.headings, *(heading for heading, _ in best.values())]
    return Table(headings, heights.cells.join(added), heights.ragged)
