"""Tables with one value a row and a column that names it, as the Copernicus toolbox writes."""

from collections.abc import Sequence

import pandas as pd

from wavelens.buoy.names import Heading, parse_heading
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
            (parse_heading(name, "" if units is None else units[row], settings.chosen), name)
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
    headings, flags = list(table.headings), table.column("flag")
    for heading, name in best.values():
        own = (variables == name) & ~table.ragged
        parts = [(heading, values)]
        if flags is not None:
            parts.append((parse_heading(f"{heading.key}_qc"), flags))
        for part, cells in parts:
            by_occasion = cells[own].groupby(occasion[own]).last()
            column = cells if heading.quantity == "hs" else occasion.map(by_occasion).fillna("")
            columns.append(column[heights.cells.index].astype("str"))
            headings.append(part)
    added = pd.DataFrame(dict(enumerate(columns, start=len(table.headings))))
    return Table(headings, heights.cells.join(added), heights.ragged)
