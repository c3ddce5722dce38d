"""A workbook's sheet as rows of cells."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from python_calamine import (
    CellError,
    HyperlinksNotLoaded,
    HyperlinksNotSupported,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
)

from swarmtext.files.cells import ErrorCell, TypedCell, cell_text, is_whole, padded_digits, pads_digits, whole_number
from swarmtext.files.readers.sheet_markup import Markup, MarkupRows, address, no_markup
from swarmtext.files.table import Row

_NO_MARKUP = Markup()

Links = dict[int, dict[int, str]]  # by row and column


def sheet_rows(
    sheet: Any, markup: MarkupRows = no_markup, links: Links | None = None, typed: bool = False
) -> Iterator[Row]:
    """calamine gives every row from the first, but only the columns from the first that holds something."""
    left = sheet.start[1]
    for number, (values, marked) in enumerate(zip_longest(sheet.iter_rows(preserve_errors=True), markup())):
        marked = marked or {}
        if values is None:  # past the last value, where there may still be a formula
            if not any(mark.text for mark in marked.values()):
                continue
            values = [""] * sheet.width
        if links and number in links:
            marked = marked | {at: marked.get(at, _NO_MARKUP)._replace(link=link) for at, link in links[number].items()}
        yield tuple(
            [
                value
                if type(value) is str and column not in marked
                else _cell(value, marked.get(column, _NO_MARKUP), typed)
                for column, value in enumerate(values, left)
            ]
        )


def with_merged_cells(sheet: Any, rows: Iterator[Row], header: int) -> Iterator[Row]:
    """Below the header, a merged cell holds for each of its rows that has something of its own."""
    starts, open_ranges = defaultdict(list), dict[int, tuple[int, str]]()
    try:
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if header < top < bottom and sheet.start[1] <= left <= sheet.end[1]:
                starts[top].append((left - sheet.start[1], bottom))
    except (MergedCellsNotLoaded, MergedCellsNotSupported):
        pass
    for number, row in enumerate(rows):
        if open_ranges := {column: held for column, held in open_ranges.items() if number <= held[0]}:
            filled = (open_ranges[column][1] if column in open_ranges else cell for column, cell in enumerate(row))
            row = tuple(filled) if any(cell for column, cell in enumerate(row) if column not in open_ranges) else ()
        if row and number in starts:
            open_ranges |= {column: (bottom, row[column]) for column, bottom in starts[number]}
        yield row


def _cell(value: Any, markup: Markup, typed: bool) -> str:
    if isinstance(value, CellError):
        return ErrorCell(value.value, value.value, link=markup.link)
    if isinstance(value, str):
        text = value or markup.text or ""
        return TypedCell(text, text, link=markup.link) if typed and markup.link else text
    if isinstance(value, float) and is_whole(value):
        value = whole_number(value)
    is_code = type(value) is int and value >= 0 and pads_digits(markup.number_format)
    text = padded_digits(value, str(markup.number_format)) if is_code else cell_text(value)
    return TypedCell(text, value, markup.number_format or 0, markup.link) if typed else text


def sheet_links(sheet: Any) -> Links:
    links: Links = defaultdict(dict)
    try:
        for link in sheet.hyperlinks:
            (top, left), (bottom, right) = link.range
            for row in range(top, min(bottom, sheet.end[0]) + 1):
                links[row] |= dict.fromkeys(
                    range(left, min(right, sheet.end[1]) + 1), address(link.target, link.location)
                )
    except (HyperlinksNotLoaded, HyperlinksNotSupported):
        pass
    return links
