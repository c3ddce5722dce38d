"""Notices a CSV cell that has swallowed records.

Two stray quotes, some lines apart, make one valid cell of all that lies between them. Such a cell differs from a text
of several lines in that its lines split into cells, and those hold what another column holds.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from swarmtext.errors import InputError
from swarmtext.files.names import shape
from swarmtext.files.table import Row, Table

_LINE_END = re.compile(r"\r\n?|\n")
_NUMBER, _PREFIX = re.compile(r"\d{1,19}"), re.compile(r"[A-Za-z]+[-_#]")
_ID_STEP, _ROWS_A_VALUE = 3, 5


def check_quotes(table: Table, rows: Sequence[Row], numbers: Sequence[int]) -> None:
    if table.delimiter is None:
        return
    columns = cache(lambda column: _Column([row[column] for row in rows]))
    for place, row in enumerate(rows):
        if "\n" not in (joined := "".join(row)) and "\r" not in joined:
            continue
        for at, cell in enumerate(row):
            if table.delimiter not in cell:
                continue
            inside = [(columns(column), found) for column, found in _cells_inside(row, at, table.delimiter)]
            if any(column.lacks(found, place) for column, found in inside) and not any(
                column.rules_out(found) for column, found in inside
            ):
                raise InputError(
                    f"{table.name}: row {numbers[place]:,} has a stray quote. Its '{table.columns[at]}' cell runs on "
                    f"to another quote, and takes in {len(inside[0][1]):,} more of the file's records. Remove the "
                    'quotes, or write each " as "" inside a quoted cell. If the cell is right, save the file as xlsx.'
                )


def _cells_inside(row: Row, at: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """What each other column would hold if the lines of one cell were records. A line that cannot be one gives "".

    The first record's opening cells and the last one's closing cells lie outside the quotes. Cells are counted from
    the nearer end of a line, since the text between may hold separators too.
    """
    lines = [line.split(delimiter) for line in _LINE_END.split(row[at]) if line]
    # A space after the separator is prose.
    opening = [cells if len(cells) > at and not cells[at].startswith(" ") else None for cells in lines[1:]]
    closing = [cells if len(cells) >= len(row) - at else None for cells in lines[:-1]]
    if any(opening):
        yield from ((column, [cells[column] if cells else "" for cells in opening]) for column in range(at))
    if any(closing):
        for column in range(at + 1, len(row)):
            yield column, [cells[column - len(row)] if cells else "" for cells in closing]


class _Column:
    def __init__(self, cells: list[str]) -> None:
        self._cells, self._values = cells, set(cells) - {""}
        self._holds_ids = len(self._values) == len(cells)
        self._holds_numbers = all(map(str.isdecimal, self._values))

    def lacks(self, found: list[str], place: int) -> bool:
        """Whether most of what was `found` inside the row at `place` belongs in this column."""
        if found == [str(number + 1) for number in range(len(found))] and "1" in self._values:
            return False  # a numbered list
        return 2 * sum(self._belongs(cell, place, len(found)) for cell in found if cell) > len(found)

    def rules_out(self, found: list[str]) -> bool:
        """Whether most of what was `found` cannot be in this column: words among numbers, or an unknown status."""
        has_few = _ROWS_A_VALUE * len(self._values) <= len(self._cells)
        unknown = [cell for cell in found if cell and cell not in self._values]
        return 2 * sum(has_few or (self._holds_numbers and not cell.isdecimal()) for cell in unknown) > len(found)

    def _belongs(self, cell: str, place: int, count: int) -> bool:
        own = self._cells[place]
        if not _NUMBER.fullmatch(cell):
            prefix = _PREFIX.match(own)
            is_code = shape(cell) == shape(own) or (prefix and cell.startswith(prefix[0]) and len(cell) == len(own))
            return cell in self._values or bool(is_code)
        if not (self._holds_ids and _NUMBER.fullmatch(own)):
            return cell in self._values
        beside = filter(_NUMBER.fullmatch, self._cells[max(place - 1, 0) : place + 2])
        reach = max(_ID_STEP * count, *(abs(int(other) - int(own)) for other in beside))
        return cell not in self._values and abs(int(cell) - int(own)) <= reach
