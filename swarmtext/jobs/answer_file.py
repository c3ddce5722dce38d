"""The file of `label`'s answers. It is laid out as `suggest` writes, so every command reads it as a later input."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from python_calamine import CalamineWorkbook

from swarmtext.errors import InputError
from swarmtext.files.columns import CHECKED, is_sheet_of_suggestions
from swarmtext.files.table import Row
from swarmtext.files.writers.tables import write_table
from swarmtext.jobs.labelled_input import LabelledInput
from swarmtext.jobs.sheet import Sheet
from swarmtext.messages import translatable

Rows = dict[int, Row]  # by record, in the order of answering
_SKIPPED = "skipped"  # in the column `checked`: it tells such a row from one that `suggest` left to fill in


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """It changes whenever the file does."""
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def check_own(path: Path, columns: Sequence[str]) -> None:
    """Each answer rewrites the whole file, so it must hold nothing else."""
    if not is_sheet_of_suggestions(columns):
        raise InputError(f"{path} exists, and neither label nor suggest wrote it. Choose another --out.")
    if path.suffix.lower() == ".xlsx":
        with CalamineWorkbook.from_path(path) as book:
            if book.sheet_names[1:]:
                raise InputError(
                    f"Saving {path} would lose its other sheets. Make it an input, and choose another --out."
                )


class AnswerFile:
    """If the file exists, it is the last of the inputs, and `stamp` is from before it was read."""

    def __init__(self, path: Path, given: LabelledInput, sheet: Sheet, stamp: tuple[int, ...] | None) -> None:
        self._path, self._sheet, self._stamp, corpus = path, sheet, stamp, given.corpus
        own = range(len(corpus) - len(corpus.inputs[-1].row_numbers), len(corpus)) if stamp else ()
        self.rows: Rows = {given.repeats.get(row, row): sheet.cells(row) for row in own}

    def is_checked(self, record: int) -> bool:
        return record in self.rows and self._mark(record) not in ("", _SKIPPED)

    def unskipped(self) -> list[int]:
        return [record for record in self.rows if self._mark(record) != _SKIPPED]

    def _mark(self, record: int) -> str:
        return self.rows[record][self._sheet.places[CHECKED]].strip()

    def with_answer(self, record: int, label: str, suggested: str, checked: bool) -> Rows:
        cells = self._sheet.row(record, label, suggested, self.rows.get(record))
        cells[self._sheet.places[CHECKED]] = "yes" * checked if label else _SKIPPED
        return self.rows | {record: cells}

    def save(self, rows: Rows) -> None:
        """They are on disk when this returns. If it raises, nothing has changed."""
        if stamp_of(self._path) not in (self._stamp, None):
            raise InputError(
                translatable(
                    "Another program has changed {path}. Stop this command and start it again.", path=self._path
                )
            )
        write_table(self._path, self._sheet.columns, rows.values())
        self.rows, self._stamp = rows, stamp_of(self._path)
