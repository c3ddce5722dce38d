"""What calamine does not give of an xlsx sheet: its cells' number formats and formulas."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

from swarmtext.files.cells import pads_digits
from swarmtext.files.workbook_size import column_number

_FORMULA = re.compile(rb"[<:]f[ >]")
_LINK_FORMULA = re.compile(r'\s*HYPERLINK\(\s*"((?:[^"]|"")*)"\s*(?:,\s*"((?:[^"]|"")*)"\s*)?[,)]', re.IGNORECASE)


class Markup(NamedTuple):
    number_format: str | int | None = None
    link: str | None = None
    text: str | None = None  # for a formula that was saved without its result


class SheetMarkup:
    """With `every_format` off, only the formats that change a cell's text are looked for, which most sheets lack."""

    def __init__(self, archive: zipfile.ZipFile, sheet: str, every_format: bool) -> None:
        self._archive, self._part = archive, _sheet_part(archive, sheet)
        self._formats = {style: code for style, code in _formats(archive).items() if every_format or pads_digits(code)}
        with archive.open(self._part) as part:
            blocks = iter(partial(part.read, 2**22), b"")
            self._wanted = bool(self._formats) or any(map(_FORMULA.search, blocks))

    def rows(self) -> Iterator[dict[int, Markup]]:
        """For each row from the first, the columns that have something. A row or a cell need not give its place."""
        if not self._wanted:
            return
        given = 0
        with self._archive.open(self._part) as part:
            for _, row in ElementTree.iterparse(part):
                if row.tag.endswith("}row"):
                    number = int(row.get("r", given + 1))
                    yield from ({} for _ in range(given + 1, number))
                    yield self._cells(row)
                    given = number
                    row.clear()

    def _cells(self, row: ElementTree.Element) -> dict[int, Markup]:
        found, formula_tag = {}, row.tag.removesuffix("row") + "f"
        for position, cell in enumerate(row):
            number_format, formula = self._formats.get(cell.get("s", "0")), cell.findtext(formula_tag)
            if number_format or formula:
                letters = cell.get("r", "").rstrip("0123456789").upper()
                column = column_number(letters.encode()) - 1 if letters else position
                found[column] = Markup(number_format, *(_read_formula(cell, formula) if formula else ()))
        return found


def _read_formula(cell: ElementTree.Element, formula: str) -> tuple[str | None, str | None]:
    link, text = None, f"={formula}"
    if match := _LINK_FORMULA.match(formula):
        link, text = (part.replace('""', '"') for part in (match[1], match[2] or match[1]))
        link = re.sub("^#", "internal:", link)
    return link, None if cell.findtext("{*}v") or cell.get("t") == "str" else text


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = {
        value for sheet in sheets if sheet.get("name") == name for key, value in sheet.items() if key.endswith("}id")
    }
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    (target, *_) = (relation.attrib["Target"] for relation in relations if relation.get("Id") in keys)
    wanted = posixpath.normpath(posixpath.join("/xl", target)).casefold()
    return {f"/{part}".casefold(): part for part in archive.namelist()}[wanted]


def _formats(archive: zipfile.ZipFile) -> dict[str, str | int]:
    """The number format of each style that has one."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {entry.get("numFmtId"): entry.get("formatCode") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    numbers = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    formats = {str(style): codes.get(number) or int(number) for style, number in enumerate(numbers)}
    return {style: code for style, code in formats.items() if code not in (0, "General")}
