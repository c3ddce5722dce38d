"""Writes Parquet, a row group at a time."""

import datetime
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from swarmtext.files.cells import cell_text, value_of
from swarmtext.files.readers.parquet import ArrowCell

GROUP_ROWS, GROUP_CHARACTERS = 20_000, 2**23

# The first that holds all of a column's kinds of value is its type. Any other mixture is written as text.
_TYPES: list[tuple[set[Any], pa.DataType]] = [
    ({str}, pa.string()),
    ({bool}, pa.bool_()),
    ({int, "long"}, pa.int64()),
    ({int, float}, pa.float64()),
    ({datetime.date}, pa.date32()),
    ({datetime.date, datetime.datetime}, pa.timestamp("us")),
    ({datetime.time}, pa.time64("us")),
    ({datetime.timedelta}, pa.duration("us")),
]


def write_parquet(path: Path, columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    """The last row can still change a column's type, so the rows wait in a temporary file until all are known."""
    kinds: list[set[Any]] = [set() for _ in columns]
    with tempfile.TemporaryFile(dir=path.parent) as waiting:
        groups = 0
        while group := _next_group(rows):
            pickle.dump(list(map(_set_aside, zip(*group, strict=True), kinds)), waiting)
            groups += 1
        waiting.seek(0)
        schema = pa.schema(zip(columns, map(_column_type, kinds), strict=True))
        with pq.ParquetWriter(path, schema) as writer:
            for _ in range(groups):
                writer.write_table(pa.table(list(map(_array, pickle.load(waiting), schema.types)), schema=schema))


def _next_group(rows: Iterator[Sequence[Any]]) -> list[Sequence[Any]]:
    group, characters = [], 0
    for row in islice(rows, GROUP_ROWS):
        group.append(row)
        characters += sum(len(cell) for cell in row if isinstance(cell, str))
        if characters > GROUP_CHARACTERS:
            break
    return group


def _set_aside(cells: Sequence[Any], kinds: set[Any]) -> Any:
    """A column of a group: Arrow's own array, or else its values and its texts. Adds their kinds to `kinds`."""
    if isinstance(cells[0], ArrowCell):
        kinds.add(cells[0].array.type)
        return _as_read(cells)
    values = list(map(value_of, cells))
    kinds.update(_kind(value) for value in values if value is not None and value != "")
    return values, [None if value is None else cell_text(cell) for cell, value in zip(cells, values, strict=True)]


def _as_read(cells: Sequence[ArrowCell]) -> pa.ChunkedArray:
    """By slices of neighbouring cells, since `take` does not know every type. Only blank records leave gaps."""
    runs = groupby(enumerate(cells), lambda pair: (id(pair[1].array), pair[1].place - pair[0]))
    neighbours = ([cell for _, cell in run] for _, run in runs)
    # A copy of each, or pickle would store the whole array behind every slice.
    return pa.chunked_array([pa.concat_arrays([run[0].array.slice(run[0].place, len(run))]) for run in neighbours])


def _kind(value: Any) -> Any:
    if type(value) is int and abs(value) > 2**53:  # a float would round it
        return "long" if abs(value) < 2**63 else str
    return type(value)


def _column_type(kinds: set[Any]) -> pa.DataType:
    own = (kind for kind in kinds if isinstance(kind, pa.DataType))
    return next(own, None) or next((kind for held, kind in _TYPES if kinds <= held), pa.string())


def _array(column: Any, kind: pa.DataType) -> Any:
    if isinstance(column, pa.ChunkedArray):
        return column
    values, texts = column
    if kind == pa.string():
        return pa.array(texts, kind)
    if pa.types.is_timestamp(kind):  # a workbook gives a midnight as a date
        midnight = datetime.time()
        values = [datetime.datetime.combine(day, midnight) if type(day) is datetime.date else day for day in values]
    return pa.array([None if value == "" else value for value in values], kind)
