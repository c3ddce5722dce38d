"""Parquet, read a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.cells import TypedCell, cell_text
from swarmtext.files.names import shorten
from swarmtext.files.readers.header import distinct_names
from swarmtext.files.readers.input_file import InputFile
from swarmtext.files.table import Row, Table

BATCH_ROWS, BATCH_BYTES = 4096, 2**22


class ArrowCell(TypedCell):
    """Knows its place in its array, since Python's values cannot hold every Arrow type exactly."""

    __slots__ = ("array", "place")
    array: pa.Array
    place: int


def read_parquet(source: InputFile, typed: bool) -> Table:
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
