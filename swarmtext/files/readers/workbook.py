"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from shlex import quote
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from swarmtext.errors import InputError
from swarmtext.files.names import find_name
from swarmtext.files.options import ReadOptions
from swarmtext.files.readers.header import find_header, names_found, read_head, table_from_grid
from swarmtext.files.readers.input_file import InputFile
from swarmtext.files.readers.sheet import sheet_links, sheet_rows, with_merged_cells
from swarmtext.files.readers.sheet_markup import MarkupRows, no_markup, xls_markup, xlsx_markup
from swarmtext.files.readers.workbook_size import XLS_MAGIC
from swarmtext.files.table import Row, Table
from swarmtext.messages import translatable


class _Candidate(NamedTuple):
    sheet: Any
    header_row: int
    header: Row
    has_records: bool


def read_workbook(source: InputFile, options: ReadOptions) -> Table:
    archive, sheets = _load(source, options.sheet, options.typed, options.is_later)
    candidates = [found for sheet in sheets if (found := _candidate(sheet, options))]
    if not candidates:
        raise InputError(f"{source.name} is empty.")
    sheet, header_row, *_ = _choose(source.name, candidates, options)
    name = source.name if options.sheet is None and len(sheets) == 1 else f"{source.name} (sheet '{sheet.name}')"
    rows = _reader(source, archive, sheet, options.typed)
    table = table_from_grid(name, lambda: with_merged_cells(sheet, rows(), header_row), options.wanted)
    table.share_read = lambda rows: rows / sheet.height
    if others := ", ".join(f"'{other.name}'" for other in sheets if other is not sheet):
        table.notes.append(
            translatable(
                "Only the sheet '{sheet}' of {file} was read. --sheet chooses from {others}.",
                sheet=sheet.name,
                file=source.name,
                others=others,
            )
        )
    return table


def first_sheet_rows(source: InputFile) -> Iterator[Row]:
    archive, sheets = _load(source)
    return _reader(source, archive, sheets[0], typed=False)()


def _candidate(sheet: Any, options: ReadOptions) -> _Candidate | None:
    if not (head := read_head(sheet_rows(sheet))):
        return None
    row, header = find_header(head, options.wanted)
    return _Candidate(sheet, row, header, head[-1][0] > row)


def _choose(name: str, candidates: list[_Candidate], options: ReadOptions) -> _Candidate:
    """The one sheet with records under the needed columns. Failing that, the nearest, for the message to describe."""
    fitting = [candidate for candidate in candidates if candidate.has_records and options.fits(candidate.header)]
    if len(fitting) > 1:
        names = [candidate.sheet.name for candidate in fitting]
        raise InputError(
            f"{name} has {len(names)} sheets with the needed columns: {', '.join(map(repr, names))}. Choose one, as in "
            f"--sheet {quote(names[0])}, or copy their rows into one sheet."
        )
    return max(
        fitting or candidates,
        key=lambda found: (names_found(found.header, options.wanted), found.sheet.height * found.sheet.width),
    )


def _reader(source: InputFile, archive: zipfile.ZipFile | None, sheet: Any, typed: bool) -> Callable[[], Iterator[Row]]:
    markup: MarkupRows = no_markup
    links = sheet_links(sheet)
    if archive:
        with _reading(source):
            markup = xlsx_markup(archive, sheet.name, typed)
    elif source.magic.startswith(XLS_MAGIC):
        with suppress(Exception):  # xlrd is stricter than calamine, which has read the values
            markup = xls_markup(source.binary().read(), sheet.name, typed)

    def rows() -> Iterator[Row]:
        with _reading(source):
            yield from sheet_rows(sheet, markup, links, typed)

    return rows


def _load(
    source: InputFile, wanted: str | None = None, links: bool = False, lone_will_do: bool = False
) -> tuple[zipfile.ZipFile | None, list[Any]]:
    """An xlsx file's archive, and the sheet of that name or number, or else the visible ones that hold something."""
    parts = zipfile.ZipFile(source.binary()).namelist() if source.magic.startswith(b"PK") else []
    is_xlsx, is_ods = "xl/workbook.xml" in parts, "content.xml" in parts
    with _reading(source), calamine.CalamineWorkbook.from_filelike(source.binary()) as book:
        worksheets = [entry for entry in book.sheets_metadata if entry.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [entry.name for entry in worksheets if entry.visible == calamine.SheetVisibleEnum.Visible]
        if wanted is not None and not (lone_will_do and len(worksheets) == 1):
            names = [_find_sheet(source.name, [entry.name for entry in worksheets], wanted)]
        load = partial(book.get_sheet_by_name, load_merged_cells=not is_ods, load_hyperlinks=links and is_xlsx)
        sheets = [sheet for sheet in map(load, names) if sheet.start is not None]
    if not sheets:
        raise InputError(
            f"{source.name} is empty." if wanted is None else f"Sheet '{wanted}' of {source.name} is empty."
        )
    return zipfile.ZipFile(source.binary()) if is_xlsx else None, sheets


@contextmanager
def _reading(source: InputFile) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError as error:
        raise InputError(f"{source.name} is protected by a password. Save a copy without one.") from error
    except InputError:
        raise
    except BaseException as error:
        # Some damage makes the Rust reader panic, and that exception has no class to import.
        damage = calamine.CalamineError, ParseError, LookupError, ValueError
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{source.name} is damaged, or is not a workbook: {error}.") from error


def _find_sheet(file_name: str, names: list[str], sheet: str) -> str:
    position = find_name(names, sheet)
    if position is None:
        position = find_name([str(number + 1) for number in range(len(names))], sheet)
    if position is None:
        raise InputError(f"{file_name} has no sheet '{sheet}'. Its sheets are {', '.join(map(repr, names))}.")
    return names[position]
