"""What calamine does not give of a sheet: number formats, an xlsx file's formulas, and an xls file's links.

Unless `typed`, only the formats that change a cell's text are looked for, and most sheets have none.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

from swarmtext.files.cells import cell_text, pads_digits
from swarmtext.files.readers.workbook_size import column_number

_BUILT_IN_FORMATS = 50  # Excel numbers its own formats below this, and xlrd spells them as in the United States
_CONTROL_CODES = bytes(set(range(32)) - set(b"\t\n\r"))
_CONTROL_REFERENCE = re.compile(rb"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcef]|1[\da-f]));", re.IGNORECASE)
_FORMULA = re.compile(rb"[<:]f[ >]")
_LINK_FORMULA = re.compile(r'\s*HYPERLINK\(\s*"((?:[^"]|"")*)"\s*(?:,\s*"((?:[^"]|"")*)"\s*)?[,)]', re.IGNORECASE)


class Markup(NamedTuple):
    number_format: str | int | None = None
    link: str | None = None
    text: str | None = None  # for a formula that was saved without its result


MarkupRows = Callable[[], Iterator[dict[int, Markup]]]  # for each row from the first, the columns that have some


def no_markup() -> Iterator[dict[int, Markup]]:
    return iter(())


def xls_markup(content: bytes, name: str, typed: bool) -> MarkupRows:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), **options)
    numbers = (style.format_key for style in book.xf_list)
    codes = [(number >= _BUILT_IN_FORMATS and book.format_map[number].format_str) or number for number in numbers]
    formats = _wanted(dict(enumerate(codes)), typed)
    if not (typed or formats):
        return no_markup
    sheet = book.sheet_by_name(name)

    def rows() -> Iterator[dict[int, Markup]]:
        for row in range(sheet.nrows):
            found = {}
            for column in range(sheet.row_len(row)):
                number_format, link = (
                    formats.get(sheet.cell_xf_index(row, column)),
                    sheet.hyperlink_map.get((row, column)),
                )
                if number_format or link:
                    target = link and link.type != "workbook" and cell_text(link.url_or_path)
                    found[column] = Markup(number_format, link and address(target, link.textmark))
            yield found

    return rows


def xlsx_markup(archive: zipfile.ZipFile, name: str, typed: bool) -> MarkupRows:
    path, formats = _sheet_part(archive, name), _wanted(_formats(archive), typed)
    with archive.open(path) as part:
        if not (formats or any(map(_FORMULA.search, iter(partial(part.read, 2**22), b"")))):
            return no_markup

    def rows() -> Iterator[dict[int, Markup]]:
        given = 0
        with archive.open(path) as part:
            for row in _elements(part):
                if row.tag.endswith("}row"):
                    number = int(row.get("r", given + 1))  # a row, like a cell, need not give its place
                    yield from ({} for _ in range(given + 1, number))
                    yield _row_markup(row, formats)
                    given = number
                    row.clear()

    return rows


def _elements(part: IO[bytes]) -> Iterator[Any]:
    """Each as it ends. Some exports leave control codes in their texts, which calamine takes and XML forbids."""
    parser: Any = ElementTree.XMLPullParser()
    rest = b""
    while block := part.read(2**16):
        whole, end, rest = (rest + block).rpartition(b">")
        parser.feed(_CONTROL_REFERENCE.sub(b"", whole.translate(None, _CONTROL_CODES)) + end)
        yield from (event[-1] for event in parser.read_events())


def address(target: str | None, location: str | None) -> str:
    """A link as xlsxwriter takes it."""
    return "#".join(filter(None, (target, location))) if target else f"internal:{location}"


def _wanted(formats: dict[Any, str | int], typed: bool) -> dict[Any, str | int]:
    return {
        style: code for style, code in formats.items() if (code not in (0, "General") if typed else pads_digits(code))
    }


def _row_markup(row: ElementTree.Element, formats: dict[str, str | int]) -> dict[int, Markup]:
    found, formula_tag = {}, row.tag.removesuffix("row") + "f"
    for position, cell in enumerate(row):
        number_format, formula = formats.get(cell.get("s", "0")), cell.findtext(formula_tag)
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
    """The number format of each style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {entry.get("numFmtId"): entry.get("formatCode") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    numbers = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): codes.get(number) or int(number) for style, number in enumerate(numbers)}
