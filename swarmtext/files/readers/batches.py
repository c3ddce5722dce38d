"""A table's records with their row numbers, a batch at a time or all at once."""

from array import array
from collections.abc import Iterator, Sequence

from swarmtext.backends.memory_budget import ReadingForecast, bytes_held
from swarmtext.files import limits
from swarmtext.files.readers.stray_quotes import check_quotes
from swarmtext.files.table import Row, Table, is_blank
from swarmtext.messages import translatable

BATCH_ROWS, BATCH_CHARACTERS = 10_000, 2**22


def batches(table: Table) -> Iterator[tuple[list[Row], Sequence[int]]]:
    batch: list[Row] = []
    numbers: list[int] = []
    size = blank = 0
    width, longest = len(table.columns), limits.MAX_DOCUMENT_CHARACTERS
    header = tuple(table.columns) if table.has_header and width > 1 else None
    for number, row in enumerate(table.rows, table.first_row):
        joined = "".join(row)
        if len(joined) > longest:
            limits.check_limit(f"{table.name}: row {number:,}", len(joined), longest, "characters")
        if is_blank(joined) or (header and joined == "```"):  # the end of a table copied from Markdown
            blank += 1
            limits.check_limit(table.name, blank, limits.MAX_ROWS, "blank rows")
            continue
        if row == header:  # exports get joined end to end
            table.skipped[translatable("repeats the header")] += 1
            continue
        if len(batch) >= BATCH_ROWS or size > BATCH_CHARACTERS:
            check_quotes(table, batch, numbers)
            yield batch, numbers
            batch, numbers, size = [], [], 0
        batch.append(row)
        numbers.append(number)
        size += len(joined) + width  # an empty cell takes memory too
    if blank:
        one = translatable("{file}: 1 blank row was left out.", file=table.name)
        table.notes.append(
            one
            if blank == 1
            else translatable("{file}: {count:,} blank rows were left out.", file=table.name, count=blank)
        )
    check_quotes(table, batch, numbers)
    yield batch, numbers


def all_rows(table: Table, text_at: Sequence[int]) -> tuple[list[Row], Sequence[int]]:
    rows: list[Row] = []
    numbers = array("q")
    forecast = ReadingForecast(table.name, lambda: table.share_read(numbers[-1] - table.first_row + 1))
    for batch, batch_numbers in batches(table):
        rows += batch
        numbers.extend(batch_numbers)
        limits.check_limit(table.name, len(rows), limits.MAX_ROWS, "rows")
        joined = [tuple(row[position] for position in text_at) for row in batch] if len(text_at) > 1 else []
        forecast.add(bytes_held(batch) + bytes_held(joined))  # several text columns are held again as one text
    return rows, numbers
