"""Writes a table as CSV, TSV, xlsx, JSON Lines or Parquet, a row at a time."""

import csv
import io
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from swarmtext.errors import InputError
from swarmtext.files.atomic import atomic_path
from swarmtext.files.cells import ABSENT, json_text
from swarmtext.files.escaping import escape_controls, escape_formula

Value = str | int | float | None
ValueRows = Iterator[Sequence[Value]]


def write_table(path: str | Path | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The extension chooses the format; None is CSV on standard output. Cells are strings, numbers or None."""
    plain_rows = ([cell if isinstance(cell, str) else _plain(cell) for cell in row] for row in rows)
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        # A pipe or a file gets the rows exactly.
        escape = (lambda cell: escape_controls(escape_formula(cell))) if sys.stdout.isatty() else escape_formula
        _write_delimited(sys.stdout, columns, plain_rows, ",", escape)
        sys.stdout.flush()
        return
    check_table_path(path)
    with atomic_path(path) as partial_path:
        WRITERS[Path(path).suffix.lower()](partial_path, columns, plain_rows)


def check_table_path(path: str | Path) -> None:
    if Path(path).suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell which format to write {path} in. End its name with one of {', '.join(WRITERS)}.")


def holds_types(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() not in (".csv", ".tsv")


def _plain(cell: Any) -> Value:
    value = cell.item() if hasattr(cell, "item") else cell  # NumPy's scalars
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, int) else str(value)


def _write_delimited(
    file: TextIO, columns: Sequence[str], rows: ValueRows, delimiter: str, escape: Callable[[str], str] = escape_formula
) -> None:
    csv.writer(file, delimiter=delimiter).writerows(
        [escape(cell) if isinstance(cell, str) else cell for cell in row] for row in chain([columns], rows)
    )


def _write_csv(path: Path, columns: Sequence[str], rows: ValueRows, delimiter: str = ",") -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to see UTF-8
        _write_delimited(file, columns, rows, delimiter)


def _write_json_lines(path: Path, columns: Sequence[str], rows: ValueRows) -> None:
    keys = [f"{json_text(column)}: " for column in columns]
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            pairs = [key + json_text(cell) for key, cell in zip(keys, row, strict=True) if cell is not ABSENT]
            file.write(f"{{{', '.join(pairs)}}}\n")


def _write_parquet(path: Path, columns: Sequence[str], rows: ValueRows) -> None:
    from swarmtext.files.writers.parquet import write_parquet

    write_parquet(path, columns, rows)


def _write_workbook(path: Path, columns: Sequence[str], rows: ValueRows) -> None:
    from swarmtext.files.writers.workbook import write_workbook

    write_workbook(path, columns, rows)


WRITERS: dict[str, Callable[[Path, Sequence[str], ValueRows], None]] = {
    ".csv": _write_csv,
    ".tsv": partial(_write_csv, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
}
