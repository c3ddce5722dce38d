"""Writes an xlsx sheet, a row at a time. Text stays text: only a cell that was a link in the input becomes one."""

import datetime
import io
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.url import Url

from swarmtext.errors import InputError
from swarmtext.files.cells import ErrorCell, TypedCell, cell_text

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL_CHARACTERS, EXCEL_LINKS = 1_048_576, 16_384, 32_767, 65_530
_EXCEL_DIGITS, _LONGEST_GENERAL = 15, 10**11  # without a format, Excel shows a longer number as 1E+11
_TIME_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_workbook(path: Path, columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    packed = io.BytesIO()  # on a full disk, xlsxwriter would leave its zip open, to fail again as Python exits
    with tempfile.TemporaryDirectory() as scratch:  # xlsxwriter leaves its own copy of the rows behind after an error
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = _Sheet(book, columns)
        try:
            for number, row in enumerate(chain([columns], rows)):
                sheet.write_row(number, row)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        finally:
            with suppress(OSError):
                sheet.close()
    path.write_bytes(packed.getbuffer())


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, columns: Sequence[str]) -> None:
        self._sheet, self._columns, self._links = book.add_worksheet(), columns, 0
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_row(0, None, book.add_format({"bold": True}))
        self._sheet.set_column(0, min(len(columns), EXCEL_COLUMNS) - 1, 20)

        @cache
        def style(number_format: str | int | None, is_link: bool) -> Any:
            given = {"num_format": number_format, "hyperlink": is_link}
            properties = {name: value for name, value in given.items() if value}
            return book.add_format(properties) if properties else None

        self._style = style

    def write_row(self, row: int, cells: Sequence[Any]) -> None:
        if row >= EXCEL_ROWS or len(cells) > EXCEL_COLUMNS:
            raise _too_big(f"A sheet holds {EXCEL_ROWS:,} rows of {EXCEL_COLUMNS:,} columns")
        for column, cell in enumerate(cells):
            if type(cell) is str:
                self._write_text(row, column, cell)
            elif cell is not None:
                self._write_cell(row, column, cell if isinstance(cell, TypedCell) else TypedCell(cell_text(cell), cell))

    def close(self) -> None:
        self._sheet.fh.close()

    def _write_cell(self, row: int, column: int, cell: TypedCell) -> None:
        sheet, value, is_link = self._sheet, cell.value, bool(cell.link)
        if cell.link and not self._write_link(row, column, cell.link):
            self._write_text(row, column, f"{cell} ({cell.link})")
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif _is_number(cell):
            plain = "0" if isinstance(value, int) and abs(value) >= _LONGEST_GENERAL else None
            sheet.write_number(row, column, _Exact(value), self._style(cell.number_format or plain, is_link))
        elif _is_time(value):
            style = self._style(cell.number_format or _TIME_FORMATS[type(value)], is_link)
            sheet.write_datetime(row, column, value, style)
        elif not (isinstance(cell, ErrorCell) and self._write_error(row, column, cell)):
            self._write_text(row, column, str(cell), self._style(None, is_link))

    def _write_link(self, row: int, column: int, link: str) -> bool:
        """False if Excel could not hold it."""
        known = "://" in link or link.startswith(("mailto:", "internal:"))
        self._links += 1
        with suppress(ValueError, IndexError):
            url = Url(link if known else f"external:{link}")
            url.text = ""
            return self._links <= EXCEL_LINKS and self._sheet.write_url(row, column, url) == 0
        return False

    def _write_error(self, row: int, column: int, error: str) -> bool:
        with suppress(ValueError):  # the newer errors, such as #SPILL!
            return self._sheet.write_error(row, column, str(error)) == 0
        return False

    def _write_text(self, row: int, column: int, text: str, style: Any = None) -> None:
        if len(text.encode("utf-16-le")) > 2 * EXCEL_CELL_CHARACTERS:  # Excel counts an emoji as two characters
            raise _too_big(
                f"Record {row:,} has {len(text):,} characters in '{self._columns[column]}', "
                f"and an Excel cell holds {EXCEL_CELL_CHARACTERS:,}"
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would copy this into the sheet as markup
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        elif text:
            self._sheet.write_string(row, column, text, style)


class _Exact(float):
    """xlsxwriter keeps 16 digits of a number, and some floats need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0").upper()


def _is_number(cell: TypedCell) -> bool:
    """An id or a decimal with more digits than Excel keeps is written as text, unless a workbook held it."""
    if isinstance(cell.value, float):
        return math.isfinite(cell.value)
    if not isinstance(cell.value, int | Decimal):
        return False
    return cell.number_format is not None or len(str(abs(cell.value)).replace(".", "").lstrip("0")) <= _EXCEL_DIGITS


def _is_time(value: object) -> bool:
    """Excel has no time zones, and no dates before its calendar settles in March 1900."""
    if type(value) not in _TIME_FORMATS or getattr(value, "tzinfo", None):
        return False
    return not isinstance(value, datetime.date) or (value.year, value.month) >= (1900, 3)


def _too_big(reason: str) -> InputError:
    return InputError(f"{reason}. Write .csv, .jsonl or .parquet instead of .xlsx.")
