"""Nested dataclasses as an Arrow table, with a column for each field, named as in `grid.nx`."""

from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np
import pyarrow as pa

from wavelens.common.arrays import Array

Row = TypeVar("Row")

SCALARS = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
}


def to_table(rows: Sequence[Any]) -> pa.Table:
    """Arrays become nested lists. Only their first axis may vary in length."""
    return pa.table(dict(_columns(rows, "")))


def from_table(table: pa.Table, kind: type[Row], prefix: str = "") -> list[Row]:
    """The dataclasses of this `kind` that `to_table` made a table of."""
    columns = {
        name: from_table(table, hint, f"{prefix}{name}.")
        if isinstance(hint, type) and is_dataclass(hint)
        else _values(table[prefix + name].combine_chunks())
        for name, hint in get_type_hints(kind).items()
    }
    return [
        kind(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
    ]


def _columns(rows: Sequence[Any], prefix: str) -> Iterator[tuple[str, pa.Array]]:
    for name, hint in get_type_hints(type(rows[0])).items():
        values = [getattr(row, name) for row in rows]
        if is_dataclass(hint):
            yield from _columns(values, f"{prefix}{name}.")
        elif isinstance(values[0], np.ndarray):
            yield prefix + name, _lists(values)
        else:
            scalar, *_ = get_args(hint) or [hint]  # of an optional one too
            yield (
                prefix + name,
                pa.array([v if v is None else scalar(v) for v in values], SCALARS[scalar]),
            )


def _lists(arrays: list[Array]) -> pa.Array:
    joined = np.concatenate(arrays)
    nested = pa.array(joined.ravel())
    for size in reversed(joined.shape[1:]):
        nested = pa.FixedSizeListArray.from_arrays(nested, size)
    return pa.ListArray.from_arrays(np.cumsum([0, *map(len, arrays)]), nested)


def _values(column: pa.Array) -> list[Any]:
    if not pa.types.is_list(column.type):
        return list(column.to_pylist())
    nested, shape = column.flatten(), []
    while pa.types.is_fixed_size_list(nested.type):
        shape.append(nested.type.list_size)
        nested = nested.flatten()
    ends = column.value_lengths().to_numpy().cumsum()
    return np.split(nested.to_numpy().reshape(-1, *shape), ends)[:-1]
