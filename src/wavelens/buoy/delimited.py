"""Tables with a header: agency downloads, ERDDAP, Spotter CSV and spreadsheet exports."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

from wavelens.buoy import ndbc
from wavelens.buoy.cells import SEPARATORS, Layout, read_cells, split_line
from wavelens.buoy.names import Heading, understand
from wavelens.buoy.record import FAIL, SUSPECT, ContentError, Record, excerpt
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.table import Conventions, Table, tells_time, to_record, useful_positions

_MEDS = Conventions(UTC, "month-first", {3: SUSPECT, 4: FAIL, 7: FAIL})
# Channel Coast's flag says which parameters failed: 3 and 4 concern only direction and spread.
_CHANNEL_COAST = Conventions(flag_codes={1: FAIL, 7: FAIL, 9: FAIL})


def read_delimited(content: bytes, head: Sequence[str], settings: BuoySettings) -> Record:
    return read_table(content, _find_header(head, settings), settings)


def read_table(content: bytes, layout: Layout, settings: BuoySettings) -> Record:
    headings = _headings(layout, settings)
    table = Table(headings, *read_cells(content, layout, useful_positions(headings)))
    keys = {heading.key for heading in headings}
    if ndbc.is_ndbc(keys):
        record = to_record(table, ndbc.CONVENTIONS, settings)
        return replace(record, rows=ndbc.join_split_rows(record.rows))
    if keys >= {"stnid", "qflag"}:
        return to_record(table, _MEDS, settings)
    if keys >= {"flag", "hs"} and any(h.key == "hs" and "Hm0" in h.notes for h in headings):
        return to_record(table, _CHANNEL_COAST, settings)
    return to_record(table, Conventions(), settings)


def _headings(layout: Layout, settings: BuoySettings) -> list[Heading]:
    units = [*layout.units, *[""] * len(layout.names)]
    headings = [
        understand(name, unit, settings.height_column)
        for name, unit in zip(layout.names, units, strict=False)
    ]
    # In `YY MM DD hh mm` only its place tells the minute from the month.
    for at in range(1, len(headings)):
        if headings[at].key == "mm" and headings[at - 1].quantity == "hour":
            headings[at] = replace(headings[at], quantity="minute")
    return headings


def _find_header(head: Sequence[str], settings: BuoySettings) -> Layout:
    """The first line that names both a time and a height, with any line of units below it."""
    near_misses = []
    for number, line in enumerate(head, start=1):
        below = head[number] if number < len(head) else ""
        for separator in SEPARATORS:
            names = split_line(line.removeprefix("#"), separator)
            while names and not names[-1]:
                names.pop()
            layout = Layout(separator, names, (), number)
            units = split_line(below.removeprefix("#"), separator)
            if len(names) < 2 or (separator == " " and len(units) < len(names) - 1):
                continue
            headings = _headings(layout, settings)
            has_height = any(heading.quantity == "hs" for heading in headings)
            if has_height and tells_time(headings) and _splits_rows(layout, head):
                return Layout(separator, names, units, number + 1) if _are_units(units) else layout
            if has_height != tells_time(headings):
                near_misses.append((len(names), has_height, ", ".join(names)))
    raise _no_header(near_misses, head)


def _splits_rows(layout: Layout, head: Sequence[str]) -> bool:
    """Whether numbers follow, as they do not below a title such as "Hs, time series"."""
    below = [line for line in head[layout.lines_above :] if line.strip()][:5]
    rows = [split_line(line, layout.separator) for line in below]
    return len(rows) < 2 or any(
        len(row) > 1 and re.fullmatch(r"[-+0-9.,eE]+|MM|NaN|", cell) for row in rows for cell in row
    )


def _are_units(cells: Sequence[str]) -> bool:
    # A row of data has a date or a number; a unit has no digits but those of `m s-1` or `UTC+10`.
    return any(cells) and not any(re.search(r"^[-+.,]?\d|\d{4}", c) for c in cells if c != "1")


def _no_header(near_misses: Sequence[tuple[int, bool, str]], head: Sequence[str]) -> ContentError:
    if not near_misses:
        first = next((line.strip() for line in head if line.strip()), "")
        return ContentError(
            f"no header names a time and a wave height; it starts {excerpt(first)}",
            "Give a buoy file, or a table with columns such as time and hs",
        )
    _, has_height, names = max(near_misses)
    if has_height:
        return ContentError(f"no column is a time: {excerpt(names, 120)}", "Call that column time")
    return ContentError(
        f"no column is a significant wave height: {excerpt(names, 120)}",
        "Call that column hs, or name it with buoy.height_column in params.yaml",
    )
