"""Text to cells, and cells to numbers."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wavelens.buoy.record import ContentError

BLANKS = " "
SEPARATORS = (";", "\t", "|", ",", BLANKS)  # beside the first three, commas are decimal

MAX_LINES = 5_000_000

_ROWS_AT_ONCE = 20_000
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?"
_NO_VALUE = ("", "-", "--", "---", "mm", "na", "n/a", "#n/a", "nan", "null", "none", "missing")

Parsed = TypeVar("Parsed", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class Layout:
    """Where a table lies in a text: its columns' names and units, and the lines above its rows."""

    separator: str
    names: Sequence[str]
    units: Sequence[str]
    lines_above: int


def lines_of(content: bytes) -> Iterator[str]:
    # The names and values that matter are ASCII, so a stray degree sign may be replaced.
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace")


def split_line(line: str, separator: str) -> list[str]:
    if separator == BLANKS:
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def read_cells(
    content: bytes, layout: Layout, positions: Sequence[int]
) -> tuple[pd.DataFrame, pd.Series]:
    """The wanted columns by line number, and which rows have too few or too many cells."""
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise ContentError(f"it has more than {MAX_LINES:,} lines", "Split it by year")
    width = len(layout.names)
    # A row may leave out unwanted cells at its end. Between blanks a gap shifts every later
    # cell, so there only the last may go, as TIDE does in NDBC's files of 2000.
    fewest = min(width, max(positions) + 2)
    if layout.separator == BLANKS:
        fewest = max(fewest, width - 1)
    batches = [
        _pick(batch, positions, fewest, width) for batch in _batches(content, layout) if len(batch)
    ]
    if not batches:
        raise ContentError("it has a header but no rows", "Export a period that has data")
    cells = pd.concat(batches, ignore_index=True)
    cells.index += layout.lines_above + 1
    cells = cells[~cells.pop("blank")]
    return cells.drop(columns="ragged"), cells["ragged"]


def _batches(content: bytes, layout: Layout) -> Iterator[pa.ListArray]:
    lines = islice(lines_of(content), layout.lines_above, None)
    if layout.separator == BLANKS:
        while batch := list(islice(lines, _ROWS_AT_ONCE)):
            yield pc.utf8_split_whitespace(pc.utf8_trim_whitespace(pa.array(batch)))
        return
    rows = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    try:
        while split := list(islice(rows, _ROWS_AT_ONCE)):
            yield pa.array(split, pa.list_(pa.string()))
    except csv.Error as error:
        raise ContentError(
            f"the quotes do not pair up by line {layout.lines_above + rows.line_num}",
            "Mend them, or export the table again",
        ) from error


def _pick(rows: pa.ListArray, positions: Sequence[int], fewest: int, width: int) -> pd.DataFrame:
    offsets = rows.offsets.to_numpy()
    starts, ends = offsets[:-1], offsets[1:]
    values = pc.utf8_trim_whitespace(pa.concat_arrays([rows.values, pa.array([""])]))
    filled_before = np.r_[0, np.cumsum(pc.binary_length(values).to_numpy() > 0)]

    def column(position: int) -> pd.Series:
        at = np.where(starts + position < ends, starts + position, len(values) - 1)
        return pd.Series(values.take(at), dtype="str")

    overflows = filled_before[ends] > filled_before[np.minimum(starts + width, ends)]
    return pd.DataFrame({position: column(position) for position in positions}).assign(
        ragged=overflows | (ends - starts < fewest),
        blank=(filled_before[ends] == filled_before[starts]) | column(0).str.startswith("#"),
    )


def once_per_value(parse: Callable[[pd.Series], Parsed]) -> Callable[[pd.Series], Parsed]:
    """Parse each distinct cell once: a million rows hold only thousands of heights or dates."""

    @wraps(parse)
    def parse_column(cells: pd.Series) -> Parsed:
        codes, distinct = cells.factorize(use_na_sentinel=False)
        return parse(pd.Series(distinct)).take(codes).set_axis(cells.index)

    return parse_column


@once_per_value
def to_numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is no number. A comma is decimal: no sea state runs to thousands."""
    text = cells.str.normalize("NFKC").str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    return text.where(text.str.fullmatch(_NUMBER)).astype("float64")


@once_per_value
def says_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(_NO_VALUE)
