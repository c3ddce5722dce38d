"""The user's own small files: word lists and label maps."""

from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.delimited import find_layout, split_rows
from swarmtext.files.formats import is_workbook
from swarmtext.files.names import name_key, shorten
from swarmtext.files.records import parse_json
from swarmtext.files.source import Source, open_source
from swarmtext.files.table import Row, cell_text, is_blank
from swarmtext.files.workbook import load_sheets, sheet_rows

MAP_HEADERS = {"from", "old", "label", "cluster", "class", "source", "original", "oldlabel", "old_label"}


def read_word_list(path: str | Path) -> list[str]:
    """A word or phrase a line, or a workbook's first column. Lines that start with # are comments."""
    with open_source(path, None) as source:
        lines = (row[0] for row in _rows(source)) if is_workbook(source) else source.lines()
        words = [line.strip() for line in lines if not is_blank(line)]
    return list(dict.fromkeys(word for word in words if not word.startswith("#")))


def read_label_map(path: str | Path) -> dict[str, str]:
    """Two columns, the old label and the new one, with or without a header; or a JSON object."""
    with open_source(path, None) as source:
        if source.suffix == ".json":
            content = parse_json(source.name, "".join(source.lines()))
            pairs = content.items() if isinstance(content, dict) else []
            rows: list[Row] = [(old, cell_text(new)) for old, new in pairs]
        else:
            rows = _rows(source)
    label_map: dict[str, str] = {}
    seen: dict[str, str] = {}
    for position, row in enumerate(rows):
        if len(row) < 2 or not is_blank("".join(row[2:])):
            raise InputError(
                f"Each row of the label map {source.name} needs two cells, the old label and the new one, with quotes "
                f"round a label that holds a comma. One row has {len(row)}: {shorten(' | '.join(row))}"
            )
        old, new = row[0].strip(), row[1].strip()
        is_header = position == 0 and name_key(old) in MAP_HEADERS and source.suffix != ".json"
        if is_header and len(rows) > 1:
            continue
        if not old:
            raise InputError(f"The label map {source.name} has no old label for '{shorten(new)}'.")
        if name_key(seen.setdefault(name_key(old), new)) != name_key(new):
            raise InputError(
                f"The label map {source.name} gives '{old}' two names: '{seen[name_key(old)]}' and '{new}'."
            )
        label_map[old] = new
    if not label_map:
        raise InputError(f"The label map {source.name} is empty. It needs pairs of an old label and a new one.")
    return label_map


def _rows(source: Source) -> list[Row]:
    if is_workbook(source):
        rows = sheet_rows(load_sheets(source, None)[0])
    else:
        rows = split_rows(source, find_layout(source, ()).dialect)
    return [row for row in rows if not is_blank("".join(row))]
