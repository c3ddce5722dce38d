"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.escaping import unescape_formula
from swarmtext.files.readers.header import HEAD_ROWS, find_header, names_found, read_head, table_from_grid
from swarmtext.files.readers.input_file import InputFile
from swarmtext.files.table import Row, Table, is_blank

SAMPLE_CHARACTERS = 2**20
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's own way to name the separator
QUOTED = re.compile(r'"[^"]*"')
DELIMITERS = ",\t;|"
DIALECTS: list[dict[str, Any]] = [
    *({"delimiter": delimiter} for delimiter in DELIMITERS),
    *({"delimiter": delimiter, "skipinitialspace": True} for delimiter in DELIMITERS),
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},  # databases write tabs and leave quotes as they are
]


class Layout(NamedTuple):
    """A dialect, and how well it explains the start of a file."""

    dialect: dict[str, Any]
    header: Row
    names_found: int
    even_share: float  # of the rows, those as wide as a header of several columns
    under_a_title: bool = False

    def merit(self) -> tuple[int, float, int, bool]:
        spaces_left = len(self.header) > 1 and all(name.startswith(" ") for name in self.header[1:] if name)
        return self.names_found, self.even_share, len(self.header), not spaces_left


def read_delimited(source: InputFile, layout: Layout, wanted: Collection[str]) -> Table:
    def grid() -> Iterator[Row]:
        rows = split_rows(source, layout.dialect)
        if len(layout.header) == 1:  # a lone column needs no quotes round its commas
            return ((row if len(row) < 2 else _rejoined(row, layout.dialect["delimiter"])) for row in rows)
        return rows

    table = table_from_grid(source.name, grid, wanted)
    if len(table.columns) > 1:
        table.delimiter = layout.dialect["delimiter"] + " " * layout.dialect.get("skipinitialspace", False)
    return table


def _rejoined(row: Row, delimiter: str) -> Row:
    return (delimiter.join(row) if any(row[1:]) else row[0],)


def split_rows(source: InputFile, dialect: dict[str, Any]) -> Iterator[Row]:
    reader, last_line = _reader(source.lines(), dialect), 0
    try:
        for row in reader:
            last_line = reader.line_num
            # The garbage collector stops tracking tuples of strings, which matters at a million rows.
            yield tuple(map(unescape_formula, row)) if "'" in "".join(row) else tuple(row)
    except csv.Error as error:
        problem = (
            f"a cell past the limit of {limits.MAX_DOCUMENT_CHARACTERS:,} characters, or a quote that is never closed"
            if "field limit" in str(error)
            else 'a quote that is not closed at the end of its cell. Inside a quoted cell, write " as ""'
        )
        raise InputError(f"{source.name}: the row that starts on line {last_line + 1:,} has {problem}.") from error


def commonest_delimiters(source: InputFile) -> str:
    """The delimiter that stands outside quotes on most lines, or those that tie."""
    lines = QUOTED.sub("", "".join(_sample_lines(source))).splitlines()
    counts = {delimiter: sum(delimiter in line for line in lines) for delimiter in DELIMITERS}
    return "".join(delimiter for delimiter, count in counts.items() if count == max(counts.values()) > 0)


def find_layout(source: InputFile, wanted: Collection[str], delimiters: str = DELIMITERS) -> Layout:
    sample = _sample_lines(source)
    dialects = [dialect for dialect in DIALECTS if dialect["delimiter"] in delimiters]
    dialects.sort(key=lambda dialect: source.suffix in (".tsv", ".tab") and dialect["delimiter"] != "\t")
    if sample and (named := SEPARATOR_LINE.fullmatch(sample[0])):
        dialects = [{"delimiter": named[1], "skipinitialspace": spaced} for spaced in (False, True)]
    return max((_try_dialect(sample, dialect, wanted) for dialect in dialects), key=Layout.merit)


def _reader(lines: Iterable[str], dialect: dict[str, Any]) -> Any:
    csv.field_size_limit(limits.MAX_DOCUMENT_CHARACTERS)
    lines = iter(lines)
    first = ["\n" if SEPARATOR_LINE.fullmatch(line) else line for line in islice(lines, 1)]
    # Strict, or one unclosed quote would silently swallow the rows after it.
    return csv.reader(chain(first, lines), strict=True, **dialect)


def _sample_lines(source: InputFile) -> list[str]:
    sample: list[str] = []
    size = 0
    for line in source.lines():
        if line.strip(" ,;\t\r\n"):
            size += len(line)
        elif not sample or sample[-1] == "\n":
            continue
        else:
            line = "\n"
        sample.append(line)
        if len(sample) > 20 * HEAD_ROWS or (size > SAMPLE_CHARACTERS and len(sample) > HEAD_ROWS):
            break
    return sample


def _try_dialect(sample: list[str], dialect: dict[str, Any], wanted: Collection[str]) -> Layout:
    rows: list[Row] = []
    broken = 0
    try:
        rows.extend(_reader(sample, dialect))
    except csv.Error as error:
        broken = "unexpected end" not in str(error)  # the sample may well end inside a quoted cell
    head = read_head(rows)
    if not head:
        return Layout(dialect, (), 0, -1.0)
    start, header = find_header(head, wanted)
    widths = [len(row) for row in rows[start:] if not is_blank("".join(row))]
    even_share = widths.count(len(header)) / len(widths) if len(header) > 1 else 0.0
    return Layout(dialect, header, names_found(header, wanted), even_share - broken / 2, start > head[0][0])
