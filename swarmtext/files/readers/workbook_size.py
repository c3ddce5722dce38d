"""Refuses a workbook that the memory cannot hold, before calamine is given it."""

import re
import zipfile
from functools import partial

from swarmtext.backends.memory_budget import check_reading
from swarmtext.files import limits
from swarmtext.files.readers.input_file import InputFile

XLS_MAGIC = b"\xd0\xcf\x11\xe0"
DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><[vfi]')
# calamine's measured peak: for a byte of an xls file, a byte of unpacked XML, and a cell of a sheet's rectangle.
XLS_GROWTH, XML_GROWTH, CELL_BYTES = 7, 2.5, 32


def check_workbook_size(source: InputFile, archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full rectangle, so one value in a far corner would take all the memory."""
    parts = [entry for entry in archive.infolist() if entry.filename.endswith((".xml", ".bin"))]
    needed = source.size + XML_GROWTH * sum(entry.file_size for entry in parts)
    for entry in parts:
        if entry.filename.startswith("xl/worksheets/") and entry.filename.endswith(".xml"):
            area = _sheet_area(archive, entry)
            limits.check_limit(source.name, area, limits.MAX_SHEET_CELLS, "cells between A1 and a sheet's last value")
            needed += CELL_BYTES * area
    check_reading(source.name, needed)


def _sheet_area(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> int:
    with archive.open(entry) as part:
        declared = DIMENSION.search(part.read(4096))
        # Formats alone widen the declared area, so it is believed only where there is XML enough to fill it.
        if declared and (area := column_number(declared[1]) * int(declared[2])) <= entry.file_size // 8:
            return area
        part.seek(0)
        corners = [_far_corner(block) for block in iter(partial(part.read, 2**22), b"")]
    return max((rows for rows, _ in corners), default=0) * max((wide for _, wide in corners), default=0)


def _far_corner(xml: bytes) -> tuple[int, int]:
    cells = FILLED_CELL.findall(xml)
    letters = {column for column, _ in cells}
    return max((int(row) for _, row in cells), default=0), max(map(column_number, letters), default=0)


def column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
