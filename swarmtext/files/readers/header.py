"""Finds the header in a grid of cells, under any title rows, and fits the rows below to it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice, zip_longest
from statistics import median_high

from swarmtext.errors import InputError
from swarmtext.files import limits
from swarmtext.files.names import name_key, shape, shorten
from swarmtext.files.table import Row, Table, is_blank
from swarmtext.messages import translatable

HEAD_ROWS = 60
TITLE_ROWS = 5
LONGEST_NAME = 300

Head = list[tuple[int, Row]]


def read_head(grid: Iterable[Row]) -> Head:
    """The first rows that are not blank, with their positions."""
    return list(islice(((number, row) for number, row in enumerate(grid) if not is_blank("".join(row))), HEAD_ROWS))


def names_found(row: Row, wanted: Collection[str]) -> int:
    """How many of the wanted names, given as keys, are cells of the row."""
    return len({name_key(cell) for cell in row if len(cell) <= LONGEST_NAME}.intersection(wanted))


def find_header(head: Head, wanted: Collection[str]) -> tuple[int, Row]:
    """The row with the most wanted names, or failing that the first that is as full as the records."""
    filled = [sum(not is_blank(cell) for cell in row) for _, row in head]
    best, best_found = None, 0
    for position, (_, row) in enumerate(head):
        found = names_found(row, wanted)
        wider = best is not None and filled[best] == 1 < filled[position]
        better = found > best_found or (found == best_found and wider)
        # One name is weak evidence: a record's channel may be "text".
        if better and (found > 1 or position == 0 or _is_header_under_title(head, filled, position, wanted)):
            best, best_found = position, found
    if best is None:
        usual = median_high(filled)
        best = next(position for position, count in enumerate(filled) if count >= usual)
        if filled[0] > 1 and 2 * filled[0] > usual:  # a header may leave a column or two unnamed
            best = 0
    return head[best]


def _is_header_under_title(head: Head, filled: list[int], position: int, wanted: Collection[str]) -> bool:
    if max(filled) == 1:
        return True
    number, row = head[position]
    records = [other for _, other in head[position + 1 :] if other != row]
    as_full = [other for (_, other), count in zip(head[:position], filled, strict=False) if count >= filled[position]]
    heads_numbers = False
    for column, (cell, below) in enumerate(zip(row, zip_longest(*records, fillvalue=""), strict=False)):
        numbers = _starts_with_digit(below)
        shapes = set(map(shape, below)) - {""}
        is_code = (numbers and _starts_with_digit([cell])) or (shapes == {shape(cell)} and shape(cell) != cell)
        if is_code or names_found(below, {name_key(cell)}.intersection(wanted)):
            return False  # a name is unlike the values under it
        if any(shape(other[column]) in shapes for other in as_full[1:] if column < len(other)):
            return False  # and so is a title
        heads_numbers |= numbers and not is_blank(cell) and not _starts_with_digit([cell])
    if heads_numbers or not as_full:
        return True
    # Exports have blank rows among their records too, and "text" is an everyday word.
    is_sure = names_found(row, set(wanted) - {"text", "label"}) or (len(as_full) == 1 and filled[position] <= 2)
    return bool(is_sure) and head[position - 1][0] < number - 1


def _starts_with_digit(cells: Iterable[str]) -> bool:
    """Whether all of them do, as ids and dates tend to."""
    return all(cell[:1].isdigit() for cell in cells)


def table_from_grid(name: str, grid: Callable[[], Iterable[Row]], wanted: Collection[str]) -> Table:
    """`grid` starts the rows afresh each time that it is called."""
    head = read_head(grid())
    if not head:
        raise InputError(f"{name} is empty.")
    start, header = find_header(head, wanted)
    limits.check_limit(name, len(header), limits.MAX_COLUMNS, "columns")
    unnamed = {position for position, cell in enumerate(header) if is_blank(cell)}
    unused = set(unnamed)
    for row in islice(grid(), start + 1, None) if unnamed else ():
        unused -= {position for position in unused if position < len(row) and not is_blank(row[position])}
        if not unused:
            break
    kept = [position for position in range(len(header)) if position not in unused]
    names = [f"column {position + 1}" if position in unnamed else str(header[position]) for position in kept]
    table = Table(name, distinct_names(names), iter(()), first_row=start + 2)
    if head[0][0] < start:  # a title may name a customer, so the note does not quote it
        table.notes.append(
            translatable(
                "{file}: the header is row {row}. What stands above it was taken for a title.", file=name, row=start + 1
            )
        )
        table.may_lack_header = len(kept) == 1 and not _stands_apart(head, start)
    for typed, given in zip(names, table.columns, strict=True):
        if typed != given:
            table.notes.append(
                translatable(
                    "{file} has another column named '{old}', which is now '{new}'.",
                    file=name,
                    old=shorten(typed),
                    new=shorten(given),
                )
            )
    rows = _fitted_rows(table, islice(grid(), start + 1, None), len(header))
    table.rows = (tuple(row[position] for position in kept) for row in rows) if unused else rows
    return table


def _stands_apart(head: Head, start: int) -> bool:
    """Whether a short title ends in a blank row, and the records follow the header with none."""
    numbers = [number for number, _ in head]
    position = numbers.index(start)
    return position <= TITLE_ROWS and start - 1 not in numbers and numbers[position + 1 :][:1] in ([], [start + 1])


def distinct_names(names: Iterable[str]) -> list[str]:
    chosen: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for name in names:
        free = name
        while free in chosen:
            uses[name] += 1
            free = f"{name} ({uses[name] + 1})"
        chosen[free] = None
    return list(chosen)


def _fitted_rows(table: Table, rows: Iterable[Row], width: int) -> Iterator[Row]:
    for number, row in enumerate(rows, table.first_row):
        if len(row) != width:
            if not is_blank("".join(row[width:])):
                raise InputError(
                    f"{table.name}: row {number:,} has {len(row)} cells, but the header has {width}. Name every "
                    f"column, and put quotes round a text that holds the separator: {shorten(' | '.join(row))}"
                )
            row = (*row[:width], *[""] * (width - len(row)))
        yield row
