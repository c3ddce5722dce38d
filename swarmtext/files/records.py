"""Formats whose records need no header row: JSON Lines, Parquet and plain text."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.header import distinct_names
from swarmtext.files.names import name_key, shorten
from swarmtext.files.room import Forecast
from swarmtext.files.source import Source
from swarmtext.files.table import Row, Table, cell_text, is_blank

HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # left by a program that cut a text in the middle of an emoji
JSON_VALUE_BYTES = 100  # a parsed value and its part of a dict, without its characters
PARQUET_BATCH_ROWS, PARQUET_BATCH_BYTES = 4096, 2**22

Record = dict[str, Any]

# Numbers stay as typed: 1.0 is not 1, and a long id keeps its digits.
_decode = json.JSONDecoder(parse_float=str, parse_constant=lambda name: None, strict=False).decode


def read_plain_text(source: Source) -> Table:
    return Table(source.name, ["text"], ((line.rstrip("\r\n"),) for line in source.lines()), has_header=False)


def read_json_lines(source: Source, whole: bool) -> Table:
    """Reads the file twice, since any record may bring a new key."""
    records = _json_records(source)
    columns = _json_columns(source.name, _if_they_fit(source, records) if whole else records)
    if not columns:
        raise InputError(f"{source.name} is empty.")
    names, records = list(dict.fromkeys(columns.values())), _json_records(source)
    if len(names) < len(columns):
        records = ({columns[key]: value for key, value in record.items()} for record in records)
    rows = (_whole_characters(map(cell_text, map(record.get, names))) for record in records)
    return Table(source.name, distinct_names(_whole_characters(names)), rows)


def _if_they_fit(source: Source, records: Iterable[Record]) -> Iterator[Record]:
    """Spares a file that is far too large the first of its two readings."""
    forecast = Forecast(source.name, source.share_read)
    for record in records:
        forecast.add(sum(map(sys.getsizeof, record.values())))
        yield record


def _json_columns(name: str, records: Iterable[Record]) -> dict[str, str]:
    """Each key's column. Spellings of one name share the first, unless some record holds two of them."""
    name_keys: dict[str, str] = {}
    apart: set[str] = set()
    for keys, _ in groupby(records, tuple):
        name_keys |= {key: name_key(key) for key in keys if key not in name_keys}
        limits.check_limit(name, len(name_keys), limits.MAX_COLUMNS, "columns")
        apart.update(same for same, uses in Counter(map(name_keys.__getitem__, keys)).items() if uses > 1)
    first: dict[str, str] = {}
    return {key: key if same in apart else first.setdefault(same, key) for key, same in name_keys.items()}


def parse_json(name: str, text: str, first_line: int = 1) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f"{name}: line {line:,} is not valid JSON ({getattr(error, 'msg', error)}).") from error


def _json_records(source: Source) -> Iterator[Record]:
    lines = enumerate(source.lines(), 1)
    for number, line in lines:
        if is_blank(line):
            values: list[Any] = [{}]
        elif line.lstrip().startswith("["):  # a .json export: one array of all the records
            values = parse_json(source.name, _array_text(source, chain([line], (rest for _, rest in lines))), number)
        else:
            values = [parse_json(source.name, line.strip(), number)]
        for value in values:
            if not isinstance(value, dict):
                raise InputError(
                    f'{source.name}: line {number:,} is not an object such as {{"text": "..."}}: {shorten(line)}'
                )
            yield value


def _array_text(source: Source, lines: Iterable[str]) -> str:
    forecast, kept = Forecast(source.name, source.share_read), []
    for line in lines:
        forecast.add(2 * sys.getsizeof(line) + JSON_VALUE_BYTES * line.count('":'))
        kept.append(line)
    return "".join(kept)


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
            for batch in file.iter_batches(batch_rows, use_threads=False):
                yield from zip(*map(column_texts, batch.columns), strict=True)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise damaged(error) from error

    try:
        file = pq.ParquetFile(source.binary(), buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, ValueError) as error:
        raise damaged(error) from error
    batch_rows = PARQUET_BATCH_ROWS
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        limits.check_unpacked(source.name, group.total_byte_size, source.size)
        batch_rows = min(batch_rows, 1 + PARQUET_BATCH_BYTES * (group.num_rows + 1) // (group.total_byte_size + 1))
    limits.check_limit(source.name, len(file.schema_arrow.names), limits.MAX_COLUMNS, "columns")
    columns, records = distinct_names(file.schema_arrow.names), file.metadata.num_rows
    return Table(source.name, columns, rows(), share_read=lambda rows: rows / max(records, 1))
