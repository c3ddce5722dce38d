"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.header import find_header, names_found, read_head, table_from_grid
from swarmtext.files.names import find_name
from swarmtext.files.room import check_room
from swarmtext.files.source import Source
from swarmtext.files.table import Row, Table, cell_text

DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><[vfi]')
# calamine's measured peak: for a byte of an xls file, a byte of unpacked XML, and a cell of a sheet's rectangle.
XLS_GROWTH, XML_GROWTH, CELL_BYTES = 7, 2.5, 32


def read_workbook(source: Source, sheet: str | None, wanted: Collection[str]) -> Table:
    """Without `sheet`, the first visible one whose header has the most wanted names, or else the fullest."""
    sheets = load_sheets(source, sheet)

    def merit(candidate: Any) -> tuple[int, int]:
        head = read_head(sheet_rows(candidate))
        found = names_found(find_header(head, wanted)[1], wanted) if head else -1
        return found, 0 if found else candidate.height * candidate.width

    chosen = max(sheets, key=merit)
    name = source.name if sheet is None and len(sheets) == 1 else f"{source.name} (sheet '{chosen.name}')"
    table = table_from_grid(name, partial(sheet_rows, chosen), wanted)
    table.share_read = lambda rows: rows / chosen.height
    if others := ", ".join(f"'{other.name}'" for other in sheets if other is not chosen):
        table.notes.append(f"Only the sheet '{chosen.name}' of {source.name} was read. --sheet chooses from {others}.")
    return table


def load_sheets(source: Source, sheet: str | None) -> list[Any]:
    """The sheet of that name or number, or else the visible sheets that hold something."""
    import python_calamine as calamine

    try:
        with calamine.CalamineWorkbook.from_filelike(source.binary()) as book:
            worksheets = [entry for entry in book.sheets_metadata if entry.typ == calamine.SheetTypeEnum.WorkSheet]
            if sheet is None:
                names = [entry.name for entry in worksheets if entry.visible == calamine.SheetVisibleEnum.Visible]
            else:
                names = [_find_sheet(source.name, [entry.name for entry in worksheets], sheet)]
            loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            sheets = [cells for cells in loaded if cells.start is not None]
    except calamine.PasswordError as error:
        raise InputError(f"{source.name} is protected by a password. Save a copy without one.") from error
    except BaseException as error:
        # Some damage makes the Rust reader panic, and that exception has no class to import.
        if not isinstance(error, calamine.CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{source.name} is damaged, or is not a workbook: {error}.") from error
    if not sheets:
        raise InputError(f"{source.name} is empty." if sheet is None else f"Sheet '{sheet}' of {source.name} is empty.")
    return sheets


def sheet_rows(sheet: Any) -> Iterator[Row]:
    return (tuple(map(cell_text, row)) for row in sheet.iter_rows())


def _find_sheet(file_name: str, names: list[str], sheet: str) -> str:
    position = find_name(names, sheet)
    if position is None:
        position = find_name([str(number + 1) for number in range(len(names))], sheet)
    if position is None:
        raise InputError(f"{file_name} has no sheet '{sheet}'. Its sheets are {', '.join(map(repr, names))}.")
    return names[position]


def check_workbook_size(source: Source, archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full rectangle, so one value in a far corner would take all the memory."""
    parts = [entry for entry in archive.infolist() if entry.filename.endswith((".xml", ".bin"))]
    needed = source.size + XML_GROWTH * sum(entry.file_size for entry in parts)
    for entry in parts:
        if entry.filename.startswith("xl/worksheets/") and entry.filename.endswith(".xml"):
            area = _sheet_area(archive, entry)
            limits.check_limit(source.name, area, limits.MAX_SHEET_CELLS, "cells between A1 and a sheet's last value")
            needed += CELL_BYTES * area
    check_room(source.name, needed)


def _sheet_area(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> int:
    with archive.open(entry) as part:
        declared = DIMENSION.search(part.read(4096))
        # Formats alone widen the declared area, so it is believed only where there is XML enough to fill it.
        if declared and (area := _column_number(declared[1]) * int(declared[2])) <= entry.file_size // 8:
            return area
        part.seek(0)
        corners = [_far_corner(block) for block in iter(partial(part.read, 2**22), b"")]
    return max((rows for rows, _ in corners), default=0) * max((wide for _, wide in corners), default=0)


def _far_corner(xml: bytes) -> tuple[int, int]:
    cells = FILLED_CELL.findall(xml)
    letters = {column for column, _ in cells}
    return max((int(row) for _, row in cells), default=0), max(map(_column_number, letters), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
