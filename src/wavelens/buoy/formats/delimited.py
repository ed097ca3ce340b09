"""Tables with a header: agency downloads, ERDDAP, Spotter CSV and spreadsheet exports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from wavelens.buoy.flags import (
    CHANNEL_COAST_CODES,
    CHANNEL_COAST_FAILURES,
    MEDS_CODES,
    OCEANSITES_CODES,
)
from wavelens.buoy.formats import ndbc
from wavelens.buoy.formats.stacked import is_stacked, unstack
from wavelens.buoy.names import Heading, parse_heading
from wavelens.buoy.record import BuoyRecord, ContentError, excerpt
from wavelens.buoy.settings import BuoySettings
from wavelens.buoy.text.cells import SEPARATORS, Layout, read_cells, split_line, to_numbers
from wavelens.buoy.text.measures import to_record
from wavelens.buoy.text.table import Table, useful_positions
from wavelens.buoy.text.time_columns import tells_time

# A row of data has a date or a number; a unit has no digits but those of `m s-1` or `UTC+10`.
_DATA = re.compile(r"^[-+.,]?\d|\d{4}")
NAME_THE_TIME = "Name it with buoy.time_column, and any unusual spelling with buoy.time_format"


def read_delimited(
    content: bytes, head: Sequence[str], name: str, settings: BuoySettings
) -> BuoyRecord:
    return read_table(content, _find_header(head, settings), settings, name)


def read_table(
    content: bytes, layout: Layout, settings: BuoySettings, name: str = ""
) -> BuoyRecord:
    """Read the rows, with what their provider's format defines in place of the settings."""
    headings = _headings(layout, settings)
    table = Table(headings, *read_cells(content, layout, useful_positions(headings)))
    if is_stacked(headings):
        table = unstack(table, settings)
    keys = {heading.key for heading in headings}
    in_metres = replace(settings, height_unit="m")
    if ndbc.is_ndbc(keys):
        return ndbc.read_ndbc(table, name, in_metres)
    if keys >= {"stnid", "qflag"}:
        meds = replace(in_metres, timezone="UTC", date_order="month-first")
        return to_record(table, meds, MEDS_CODES)
    if "valueqc" in keys:
        return to_record(table, in_metres, OCEANSITES_CODES)
    if "flag" in keys and any(h.key == "hs" and "hm0" in h.text.lower() for h in headings):
        return _channel_coast(table, settings)
    if "waarnemingdatum" in keys:  # Rijkswaterstaat
        return to_record(table, replace(settings, date_order="day-first"))
    written_by_wavelens = "simulated" in keys
    return to_record(table, in_metres if written_by_wavelens else settings)


def _channel_coast(table: Table, settings: BuoySettings) -> BuoyRecord:
    record = to_record(table, settings, CHANNEL_COAST_CODES)
    flags = to_numbers(table.cells[table.positions("flag")[0]]).reindex(record.rows.index)
    for name, codes in CHANNEL_COAST_FAILURES.items():
        record.rows[name] = record.rows[name].mask(flags.isin(codes))
    return record


def _headings(layout: Layout, settings: BuoySettings) -> list[Heading]:
    units = [*layout.units, *[""] * len(layout.names)]
    headings = [
        parse_heading(name, unit, settings.chosen)
        for name, unit in zip(layout.names, units, strict=False)
    ]
    # In `YY MM DD hh mm` only its place tells the minute from the month.
    for at in range(1, len(headings)):
        if headings[at].key == "mm" and headings[at - 1].quantity == "hour":
            headings[at] = replace(headings[at], quantity="minute")
    return headings


def _find_header(head: Sequence[str], settings: BuoySettings) -> Layout:
    """The line that names both a time and a height."""
    matches: list[Layout] = []
    near_misses = []
    for layout in _possible_headers(head):
        headings = _headings(layout, settings)
        has_height = is_stacked(headings) or any(h.quantity == "hs" for h in headings)
        if has_height != tells_time(headings):
            near_misses.append((has_height, layout))
        elif has_height and all(layout.names != earlier.names for earlier in matches):
            matches.append(layout)  # files joined end to end repeat their header
    if not matches:
        raise _no_header(near_misses, head)
    # A title such as "Hs over time" names both too, but then the real header is among its rows.
    # Failing that the widest will do, and its unreadable rows are reported.
    widest = max(matches, key=lambda layout: len(layout.names))
    return next((layout for layout in matches if _rows_follow(layout, head)), widest)


def _rows_follow(layout: Layout, head: Sequence[str]) -> bool:
    below = (line for line in head[layout.lines_above :] if line.strip() and line[0] != "#")
    rows = [split_line(line, layout.separator) for line in islice(below, 3)]
    return not any(parse_heading(unit).quantity == "hs" for unit in layout.units) and all(
        len(cells) > 1 and any(map(_DATA.search, cells)) for cells in rows if any(cells)
    )


def _possible_headers(head: Sequence[str]) -> Iterator[Layout]:
    """Every way to take a line as a header, with any line of units below it."""
    lines = [(n, line.removeprefix("#")) for n, line in enumerate(head, start=1) if line.strip()]
    for (number, line), (next_number, below) in pairwise([*lines, (0, "")]):
        for separator in SEPARATORS:
            names, cells = split_line(line, separator), split_line(below, separator)
            while names and not names[-1]:
                names.pop()
            if len(names) < 2 or sum(map(_is_number, names)) > 1:
                continue
            if any(cells) and not any(_DATA.search(cell) for cell in cells if cell != "1"):
                yield Layout(separator, names, cells, next_number)
            else:
                yield Layout(separator, names, (), number)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,:/-]{3,}", cell))


def _no_header(near_misses: Sequence[tuple[bool, Layout]], head: Sequence[str]) -> ContentError:
    if not near_misses:
        first = next((line.strip() for line in head if line.strip()), "")
        return ContentError(
            f"no header names a time and a wave height; it starts {excerpt(first)}",
            "Give a buoy file, or name its columns with buoy.time_column and buoy.height_column",
        )
    has_height, layout = max(near_misses, key=lambda miss: _rows_follow(miss[1], head))
    names = ", ".join(layout.names)
    if has_height:
        return ContentError(f"no column is a time: {excerpt(names, 120)}", NAME_THE_TIME)
    return ContentError(
        f"no column is a significant wave height: {excerpt(names, 120)}",
        "Call that column hs, or name it with buoy.height_column in params.yaml",
    )
