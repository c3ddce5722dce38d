"""The file of `label`'s answers. It is laid out as `suggest` writes, so every command reads it as a later input."""

from contextlib import suppress
from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.columns import CHECKED
from swarmtext.files.table import Row, is_blank
from swarmtext.files.writers.tables import write_table
from swarmtext.jobs.labelled_input import LabelledInput
from swarmtext.jobs.sheet import Sheet

Rows = dict[int, Row]  # by record, in the order of answering


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """It changes whenever the file does."""
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


class AnswerFile:
    """If the file exists, it is the last of the inputs, and `stamp` is from before it was read."""

    def __init__(self, path: Path, given: LabelledInput, sheet: Sheet, stamp: tuple[int, ...] | None) -> None:
        self._path, self._sheet, self._stamp, corpus = path, sheet, stamp, given.corpus
        own = range(len(corpus) - len(corpus.inputs[-1].row_numbers), len(corpus)) if stamp else ()
        self.rows: Rows = {given.repeats.get(row, row): sheet.cells(row) for row in own}

    def is_checked(self, record: int) -> bool:
        return record in self.rows and not is_blank(self.rows[record][self._sheet.places[CHECKED]])

    def with_answer(self, record: int, label: str, suggested: str, checked: bool) -> Rows:
        cells = self._sheet.row(record, label, suggested, self.rows.get(record))
        cells[self._sheet.places[CHECKED]] = "yes" * checked
        return self.rows | {record: cells}

    def save(self, rows: Rows) -> None:
        """They are on disk when this returns. If it raises, nothing has changed."""
        if stamp_of(self._path) not in (self._stamp, None):
            raise InputError(f"Another program has changed {self._path}. Stop this command and start it again.")
        write_table(self._path, self._sheet.columns, rows.values())
        self.rows, self._stamp = rows, stamp_of(self._path)
