"""Formats whose records need no header row: JSON Lines and plain text."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import chain, groupby
from typing import Any

from swarmtext.backends.memory_budget import ReadingForecast
from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.cells import ABSENT, NULL, JsonCell, cell_text, json_text
from swarmtext.files.names import name_key, shorten
from swarmtext.files.readers.header import distinct_names
from swarmtext.files.readers.input_file import InputFile
from swarmtext.files.table import Table, is_blank

HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # left by a program that cut a text in the middle of an emoji
JSON_VALUE_BYTES = 100  # a parsed value and its part of a dict, without its characters

Record = dict[str, Any]

# Numbers stay as typed: 1.0 is not 1, and a long id keeps its digits.
_decode = json.JSONDecoder(
    parse_float=JsonCell, parse_constant=lambda name: None if name == "NaN" else JsonCell(name), strict=False
).decode


def read_plain_text(source: InputFile) -> Table:
    return Table(source.name, ["text"], ((line.rstrip("\r\n"),) for line in source.lines()), has_header=False)


def read_json_lines(source: InputFile, whole: bool, typed: bool) -> Table:
    """Reads the file twice, since any record may bring a new key."""
    records = _json_records(source)
    columns = _json_columns(source.name, _if_they_fit(source, records) if whole else records)
    if not columns:
        raise InputError(f"{source.name} is empty.")
    names, records = list(dict.fromkeys(columns.values())), _json_records(source)
    if len(names) < len(columns):
        records = ({columns[key]: value for key, value in record.items()} for record in records)
    rows = (tuple([_cell(record.get(name, ABSENT), typed) for name in names]) for record in records)
    return Table(source.name, distinct_names(map(whole_characters, names)), rows)


def _cell(value: Any, typed: bool) -> str:
    if type(value) is str or not typed:
        return whole_characters(cell_text(value))
    if value is None or value is ABSENT:
        return NULL if value is None else ABSENT
    text = whole_characters(json_text(value))
    if isinstance(value, JsonCell):  # a decimal, which is a float unless that would change its digits
        with suppress(InvalidOperation):
            if Decimal(repr(float(text))) == Decimal(text):
                return JsonCell(text, float(text))
    return JsonCell(text, value if isinstance(value, int) else text)


def _if_they_fit(source: InputFile, records: Iterable[Record]) -> Iterator[Record]:
    """Refuses a file that is far too large before the first of its two readings."""
    forecast = ReadingForecast(source.name, source.share_read)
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


def _json_records(source: InputFile) -> Iterator[Record]:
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


def _array_text(source: InputFile, lines: Iterable[str]) -> str:
    forecast, kept = ReadingForecast(source.name, source.share_read), []
    for line in lines:
        forecast.add(2 * sys.getsizeof(line) + JSON_VALUE_BYTES * line.count('":'))
        kept.append(line)
    return "".join(kept)


def whole_characters(text: str) -> str:
    return text if text.isascii() else HALF_A_CHARACTER.sub("\ufffd", text)
