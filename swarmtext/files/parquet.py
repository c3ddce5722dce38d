"""Parquet, read and written a batch at a time."""

import datetime
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.cells import Cell, cell_text, value_of
from swarmtext.files.header import distinct_names
from swarmtext.files.names import shorten
from swarmtext.files.source import Source
from swarmtext.files.table import Row, Table

BATCH_ROWS, BATCH_BYTES = 4096, 2**22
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


class ArrowCell(Cell):
    """Knows its place in its array, since Python's values cannot hold every Arrow type exactly."""

    __slots__ = ("array", "place")
    array: pa.Array
    place: int


def read_parquet(source: Source, typed: bool) -> Table:
    def damaged(error: Exception) -> InputError:
        return InputError(f"{source.name} is damaged, or is not a Parquet file: {shorten(str(error), 120)}")

    def rows() -> Iterator[Row]:
        try:
            for batch in file.iter_batches(batch_rows, use_threads=False):
                yield from zip(*(_cells(array, typed) for array in batch.columns), strict=True)
        except (pa.ArrowException, ValueError) as error:
            raise damaged(error) from error

    try:
        file = pq.ParquetFile(source.binary(), buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, ValueError) as error:
        raise damaged(error) from error
    batch_rows = BATCH_ROWS
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        limits.check_unpacked(source.name, group.total_byte_size, source.size)
        batch_rows = min(batch_rows, 1 + BATCH_BYTES * (group.num_rows + 1) // (group.total_byte_size + 1))
    limits.check_limit(source.name, len(file.schema_arrow.names), limits.MAX_COLUMNS, "columns")
    columns, records = distinct_names(file.schema_arrow.names), file.metadata.num_rows
    return Table(source.name, columns, rows(), share_read=lambda rows: rows / max(records, 1))


def _cells(array: pa.Array, typed: bool) -> Sequence[str]:
    values = _values(array)
    if not typed:
        return list(map(cell_text, values))
    cells = list(map(ArrowCell, map(cell_text, values), values))
    for place, cell in enumerate(cells):
        cell.array, cell.place = array, place
    return cells


def _values(array: pa.Array) -> list[Any]:
    if getattr(array.type, "unit", None) == "ns":  # or Arrow would import pandas to hold the nanoseconds
        is_timestamp = pa.types.is_timestamp(array.type)
        array = array.cast(pa.timestamp("us", array.type.tz) if is_timestamp else pa.string(), safe=False)
    if pa.types.is_float32(array.type):  # 0.1, not 0.10000000149
        array = array.cast(pa.string()).cast(pa.float64())
    try:
        return array.to_pylist()
    except UnicodeError:
        raise
    except (OverflowError, ValueError):  # such as a date past the year 9999, which Arrow can still spell
        if len(array) == 1:
            return [array.to_string(skip_new_lines=True, container_window=2**30)[1:-1]]
        return _values(array[: len(array) // 2]) + _values(array[len(array) // 2 :])


def write_parquet(path: Path, columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    """The last row can still change a column's type, so the rows wait in a nameless file until all are known."""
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
