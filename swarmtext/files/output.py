"""Writes a table as CSV, TSV, xlsx, JSON Lines or Parquet, a row at a time."""

import csv
import io
import json
import math
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from swarmtext.errors import InputError
from swarmtext.files.atomic import atomic_path
from swarmtext.files.formulas import protect

Cell = str | int | float | None
Rows = Iterator[Sequence[Cell]]

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
PARQUET_GROUP_ROWS, PARQUET_GROUP_CHARACTERS = 20_000, 2**23
CONFIDENCE_DIGITS = 4


def write_table(path: str | Path | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The extension chooses the format; None is CSV on standard output. Cells are strings, numbers or None."""
    plain_rows = ([cell if type(cell) is str else _plain(cell) for cell in row] for row in rows)
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        _write_delimited(sys.stdout, columns, plain_rows, ",")
        sys.stdout.flush()
        return
    check_table_path(path)
    with atomic_path(path) as partial_path:
        WRITERS[Path(path).suffix.lower()](partial_path, columns, plain_rows)


def check_table_path(path: str | Path) -> None:
    if Path(path).suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell which format to write {path} in. End its name with one of {', '.join(WRITERS)}.")


def shown_confidence(confidence: float | None) -> float | None:
    """Files and the service give the same digits."""
    return None if confidence is None else round(confidence, CONFIDENCE_DIGITS)


def _plain(cell: Any) -> Cell:
    value = cell.item() if hasattr(cell, "item") else cell  # NumPy's scalars
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, int) else str(value)


def _write_delimited(file: TextIO, columns: Sequence[str], rows: Rows, delimiter: str) -> None:
    csv.writer(file, delimiter=delimiter).writerows(
        [protect(cell) if isinstance(cell, str) else cell for cell in row] for row in chain([columns], rows)
    )


def _write_csv(path: Path, columns: Sequence[str], rows: Rows, delimiter: str = ",") -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to see UTF-8
        _write_delimited(file, columns, rows, delimiter)


def _write_json_lines(path: Path, columns: Sequence[str], rows: Rows) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(encode(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def column_type(cells: Iterable[Cell]) -> pa.DataType:
        kinds = {type(cell) for cell in cells if cell not in (None, "")}
        return pa.int64() if kinds == {int} else pa.float64() if kinds in ({float}, {int, float}) else pa.string()

    def column(cells: Iterable[Cell], kind: pa.DataType) -> pa.Array:
        if kind == pa.string():
            return pa.array([None if cell is None else str(cell) for cell in cells], kind)
        return pa.array([None if cell == "" else cell for cell in cells]).cast(kind)  # a cast never rounds silently

    group = _next_group(rows)
    schema = pa.schema((name, column_type(row[position] for row in group)) for position, name in enumerate(columns))
    with pq.ParquetWriter(path, schema) as writer:
        while group:
            writer.write_table(pa.table(list(map(column, zip(*group, strict=True), schema.types)), schema=schema))
            group = _next_group(rows)


def _next_group(rows: Rows) -> list[Sequence[Cell]]:
    group, characters = [], 0
    for row in islice(rows, PARQUET_GROUP_ROWS):
        group.append(row)
        characters += sum(len(cell) for cell in row if isinstance(cell, str))
        if characters > PARQUET_GROUP_CHARACTERS:
            break
    return group


def _write_workbook(path: Path, columns: Sequence[str], rows: Rows) -> None:
    import xlsxwriter

    with (
        tempfile.TemporaryDirectory() as scratch,  # xlsxwriter leaves its own copy of the rows behind after an error
        xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.set_column(0, min(len(columns), EXCEL_COLUMNS) - 1, 20)
        for number, row in enumerate(chain([columns], rows)):
            if number >= EXCEL_ROWS or len(row) > EXCEL_COLUMNS:
                raise _too_big_for_excel(f"A sheet holds {EXCEL_ROWS:,} rows of {EXCEL_COLUMNS:,} columns")
            for position, cell in enumerate(row):
                if isinstance(cell, int | float):
                    sheet.write_number(number, position, cell)
                elif cell and not _write_text_cell(sheet, number, position, cell):
                    raise _too_big_for_excel(
                        f"Record {number:,} has {len(cell):,} characters in '{columns[position]}', "
                        f"and an Excel cell holds {EXCEL_CELL_CHARACTERS:,}"
                    )


def _write_text_cell(sheet: Any, row: int, column: int, text: str) -> bool:
    """Whether the whole text fitted. Excel counts an emoji as two characters."""
    if len(text.encode("utf-16-le")) > 2 * EXCEL_CELL_CHARACTERS:
        return False
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would copy this into the sheet as markup
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:]) == 0
    return sheet.write_string(row, column, text) == 0


def _too_big_for_excel(reason: str) -> InputError:
    return InputError(f"{reason}. Write .csv, .jsonl or .parquet instead of .xlsx.")


WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".csv": _write_csv,
    ".tsv": partial(_write_csv, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
}
