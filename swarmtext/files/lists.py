"""The user's own small files: word lists and label maps."""

from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.cells import cell_text
from swarmtext.files.labels import label_key, tidy_label
from swarmtext.files.names import name_key, shorten
from swarmtext.files.readers.delimited import commonest_delimiters, find_layout, split_rows
from swarmtext.files.readers.formats import is_workbook
from swarmtext.files.readers.input_file import InputFile, open_input
from swarmtext.files.readers.records import parse_json
from swarmtext.files.table import Row, is_blank

# Any other header is read as one more pair, which matches no label.
HEADERS = {
    ("old", "new"),
    ("from", "to"),
    ("label", "new"),
    ("label", "name"),
    ("cluster", "label"),
}
TITLE_ROWS = 10


def read_word_list(path: str | Path) -> list[str]:
    """A word or phrase a line, or a workbook's first column. Lines that start with # are comments."""
    with open_input(path, None) as source:
        lines = (row[0] for row in _rows(source)) if is_workbook(source) else source.lines()
        words = [line.strip() for line in lines if not is_blank(line)]
    return list(dict.fromkeys(word for word in words if not word.startswith("#")))


def read_label_map(path: str | Path) -> dict[str, str]:
    """A JSON object, or a table that starts with the old label and the new one. A blank new one keeps the old."""
    if not (label_map := _read_renames(path)):
        raise InputError(
            f"The label map {path} renames nothing. A row needs the old label, then the new one. In a run's names.csv, "
            "fill in the column 'name', or leave out --label-map to keep the topics' numbers."
        )
    return label_map


def read_topic_names(path: str | Path) -> dict[str, str]:
    """The names that are filled in, by the topic's number. A header in other words is skipped."""
    names = {label_key(number): tidy_label(name) for number, name in _read_renames(path).items()}
    return {number: name for number, name in names.items() if number.isdecimal() and name}


def _read_renames(path: str | Path) -> dict[str, str]:
    name, (old_at, new_at, header, rows) = _read_pairs(path)
    width = len(header) or min(map(len, rows), default=2)
    label_map: dict[str, str] = {}
    first_names: dict[str, str] = {}
    for row in rows:
        old, new = row[old_at].strip(), row[new_at].strip()
        if not is_blank("".join(row[width:])):
            raise InputError(
                f"A row of the label map {name} has more cells than the others. Put quotes round a label that "
                f"holds a comma: {shorten(' | '.join(row))}"
            )
        if old and new:
            first = first_names.setdefault(label_key(old), new)
            if name_key(first) != name_key(new):
                raise InputError(f"The label map {name} gives '{old}' two names: '{first}' and '{new}'.")
            label_map[old] = new
    return label_map


def read_topic_list(path: str | Path) -> dict[str, dict[str, str]]:
    """What a run's names.csv says of each topic, by its number. Any other label map gives nothing."""
    _, (old_at, _, header, rows) = _read_pairs(path)
    names = list(map(name_key, header))
    if not names or names[old_at] != "cluster" or {"size", "keywords"}.isdisjoint(names):
        return {}
    topics = {label_key(row[old_at]): dict(zip(names, row, strict=False)) for row in rows}
    return {number: topic for number, topic in topics.items() if number.isdecimal()}


def _read_pairs(path: str | Path) -> tuple[str, tuple[int, int, Row, list[Row]]]:
    with open_input(path, None) as source:
        rows = _json_pairs(source) if source.suffix == ".json" else _rows(source)
    return source.name, _under_header([row for row in rows if len(row) > 1])


def _under_header(rows: list[Row]) -> tuple[int, int, Row, list[Row]]:
    """Where the old and the new label stand, the header if there is one, and the rows of pairs."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        first, second = map(name_key, row[:2])
        if {"cluster", "name"} <= set(cells := list(map(name_key, row))):  # a person may add columns to names.csv
            return cells.index("cluster"), cells.index("name"), row, _padded(rows[position + 1 :], len(row))
        if (first, second) in HEADERS:
            return 0, 1, row, rows[position + 1 :]
        if (second, first) in HEADERS:
            return 1, 0, row, rows[position + 1 :]
    return 0, 1, (), rows


def _padded(rows: list[Row], width: int) -> list[Row]:
    return [[*row, *[""] * (width - len(row))] for row in rows]


def _json_pairs(source: InputFile) -> list[Row]:
    content = parse_json(source.name, "".join(source.lines()))
    return [(old, cell_text(new)) for old, new in content.items()] if isinstance(content, dict) else []


def _rows(source: InputFile) -> list[Row]:
    if is_workbook(source):
        from swarmtext.files.readers.workbook import first_sheet_rows

        rows = first_sheet_rows(source)
    else:
        rows = split_rows(source, find_layout(source, (), _delimiter(source)).dialect)
    return [row for row in rows if not is_blank("".join(row))]


def _delimiter(source: InputFile) -> str:
    """Labels hold commas and semicolons, and a map needs no header, so the widest split may well be wrong."""
    delimiters = commonest_delimiters(source) or ","
    if "\t" in delimiters:
        return "\t"
    if len(delimiters) > 1:
        headers = " or ".join(f"old{delimiter}new" for delimiter in delimiters)
        raise InputError(f"The label map {source.name} can be split in two ways. Add a first line that says {headers}")
    return delimiters
