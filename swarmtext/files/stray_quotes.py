"""Notices a CSV cell that has swallowed records.

Two stray quotes, some lines apart, make one valid cell of all that lies between them. Such a cell differs from a text
of several lines in that its lines are as wide as the table, and hold what the other columns hold.
"""

import re
from collections.abc import Sequence
from functools import cache

from swarmtext.errors import InputError
from swarmtext.files.names import shape
from swarmtext.files.table import Row, Table

_LINE_END = re.compile(r"\r\n?|\n")
_LONG_NUMBER, _ID_STEP = 4, 3  # a number of fewer digits is taken for an id only if it is close to its row's own


def check_quotes(table: Table, rows: Sequence[Row], numbers: Sequence[int]) -> None:
    if table.delimiter is None:
        return
    columns = cache(lambda column: _Column([row[column] for row in rows]))
    for place, row in enumerate(rows):
        if "\n" not in (joined := "".join(row)) and "\r" not in joined:
            continue
        for at in range(len(row)):
            records = _records_in(row, at, table.delimiter)
            # The first record's opening cells and the last one's closing cells lie outside the quotes.
            inside = {column: records[1:] if column < at else records[:-1] for column in range(len(row)) if records}
            if any(columns(c).lacks([each[c] for each in inside[c]], place) for c in inside if c != at):
                raise InputError(
                    f"{table.name}: row {numbers[place]:,} has a stray quote. Its '{table.columns[at]}' cell runs on "
                    f"to another quote, and takes in {len(records) - 1:,} more of the file's records. Remove the "
                    'quotes, or write each " as "" inside a quoted cell. If the cell is right, save the file as xlsx.'
                )


def _records_in(row: Row, at: int, delimiter: str) -> list[list[str]]:
    """The records that the row would be without the quotes round one cell, if they are several and all whole."""
    if delimiter not in row[at]:
        return []
    records = [line.split(delimiter) for line in _LINE_END.split(row[at]) if line]
    records[0][:0] = row[:at]
    records[-1].extend(row[at + 1 :])
    if not any(records[-1][len(row) :]):  # padding, since a quote that closes in a later column leaves the row short
        del records[-1][len(row) :]
    return records if len(records) > 1 and all(len(record) == len(row) for record in records) else []


class _Column:
    def __init__(self, cells: list[str]) -> None:
        self._cells, self._values = cells, set(cells) - {""}
        self._holds_ids = len(self._values) == len(cells)

    def lacks(self, found: list[str], place: int) -> bool:
        """Whether most of what was `found` inside the row at `place` belongs in this column."""
        if found == [str(number + 1) for number in range(len(found))] and "1" in self._values:
            return False  # a numbered list
        return 2 * sum(self._belongs(cell, self._cells[place], len(found)) for cell in found if cell) > len(found)

    def _belongs(self, cell: str, own: str, count: int) -> bool:
        if not (cell.isdecimal() and len(cell) < _LONG_NUMBER):
            return cell in self._values or shape(cell) == shape(own)
        if not self._holds_ids:
            return cell in self._values
        is_close = own.isdecimal() and len(own) <= _LONG_NUMBER and abs(int(cell) - int(own)) <= _ID_STEP * count
        return is_close and cell not in self._values
