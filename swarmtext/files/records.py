"""Formats whose records need no header row: JSON Lines, Parquet and plain text."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.header import distinct_names
from swarmtext.files.names import shorten
from swarmtext.files.source import Source
from swarmtext.files.table import Row, Table, cell_text, is_blank

HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # left by a program that cut a text in the middle of an emoji
PARQUET_BATCH_ROWS = 4096

# Numbers stay as typed: 1.0 is not 1, and a long id keeps its digits.
_decode = json.JSONDecoder(parse_float=str, parse_constant=lambda name: None, strict=False).decode


def read_plain_text(source: Source) -> Table:
    return Table(source.name, ["text"], ((line.rstrip("\r\n"),) for line in source.lines()), has_header=False)


def read_json_lines(source: Source) -> Table:
    """Reads the file twice, since any record may bring a new key."""
    keys: dict[str, Any] = {}
    for record in _json_records(source):
        keys.update(record)
        limits.check_limit(source.name, len(keys), limits.MAX_COLUMNS, "columns")
    if not keys:
        raise InputError(f"{source.name} is empty.")
    rows = (_whole_characters(map(cell_text, map(record.get, keys))) for record in _json_records(source))
    return Table(source.name, distinct_names(_whole_characters(keys)), rows)


def parse_json(name: str, text: str, first_line: int = 1) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f"{name}: line {line:,} is not valid JSON ({getattr(error, 'msg', error)}).") from error


def _json_records(source: Source) -> Iterator[dict[str, Any]]:
    lines = enumerate(source.lines(), 1)
    for number, line in lines:
        if is_blank(line):
            values: list[Any] = [{}]
        elif line.lstrip().startswith("["):  # a .json export: one array of all the records
            values = parse_json(source.name, "".join([line, *(rest for _, rest in lines)]), number)
        else:
            values = [parse_json(source.name, line.strip(), number)]
        for value in values:
            if not isinstance(value, dict):
                raise InputError(
                    f'{source.name}: line {number:,} is not an object such as {{"text": "..."}}: {shorten(line)}'
                )
            yield value


def _whole_characters(cells: Iterable[str]) -> Row:
    return tuple(cell if cell.isascii() else HALF_A_CHARACTER.sub("\ufffd", cell) for cell in cells)


def read_parquet(source: Source) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def damaged(error: Exception) -> InputError:
        return InputError(f"{source.name} is damaged, or is not a Parquet file: {shorten(str(error), 120)}")

    def column_texts(column: Any) -> list[str]:
        if getattr(column.type, "unit", None) == "ns":  # or Arrow would import pandas to hold the nanoseconds
            if pa.types.is_timestamp(column.type):
                column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
            else:
                column = column.cast(pa.string())
        if pa.types.is_float32(column.type):  # 0.1, not 0.10000000149
            column = column.cast(pa.string()).cast(pa.float64())
        return list(map(cell_text, column.to_pylist()))

    def rows() -> Iterator[Row]:
        try:
            for batch in file.iter_batches(PARQUET_BATCH_ROWS, use_threads=False):
                yield from zip(*map(column_texts, batch.columns), strict=True)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise damaged(error) from error

    try:
        file = pq.ParquetFile(source.binary(), buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, ValueError) as error:
        raise damaged(error) from error
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        limits.check_unpacked(source.name, group.total_byte_size, source.size)
    limits.check_limit(source.name, len(file.schema_arrow.names), limits.MAX_COLUMNS, "columns")
    return Table(source.name, distinct_names(file.schema_arrow.names), rows())
