"""Picks the text and label columns, or says which there are."""

import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile, islice
from shlex import quote

from swarmtext.errors import InputError
from swarmtext.files.label_scheme import LEVEL_JOINER
from swarmtext.files.names import find_name, name_key, shorten
from swarmtext.files.table import Row, Table, is_blank

SUGGESTED, CHECKED = "suggested", "checked"
SAMPLE_ROWS = 500
LISTED_COLUMNS = 40
_ANSWER = re.compile(r"(predicted|confidence|review|top\d+|top\d+_confidence|words)(?:_\d+)?")
_TOPIC_ANSWER = re.compile(r"(cluster|name|review|incident|keywords)(?:_\d+)?")


def choose_text(table: Table, asked: Sequence[str], usual: Sequence[str]) -> list[int]:
    if table.counts is not None:
        return []
    if not table.has_header:
        return [table.columns.index("text")]
    if table.may_lack_header and not asked and find_name(table.columns, "text") is not None:
        raise InputError(
            f"{table.name}: row {table.first_row - 1} says '{shorten(table.columns[0])}', and may be the header or a "
            "document. If the rows above it are a title, add --text text. If they are documents, add a first line "
            "that says: text"
        )
    for names in [asked] if asked else [usual, ["text"]]:
        found = [position for name in names if (position := find_name(table.columns, name)) is not None]
        if names and len(found) == len(names):
            return list(dict.fromkeys(found))
    missing = next(name for name in (asked or [*usual, "text"]) if find_name(table.columns, name) is None)
    raise _unclear(table, missing, "--text", [find_name(table.columns, "label")])


def choose_label(
    table: Table,
    asked: Sequence[str],
    usual: Sequence[str],
    required: bool,
    text: Sequence[int],
    may_lack: bool = False,
) -> list[int]:
    """The label column, or one for each level, or none."""
    if len(set(map(name_key, asked))) < len(asked):
        raise InputError("--label names one column twice. Repeat it only to give a finer level.")
    plain = ([name] for name in (LEVEL_JOINER.join(usual), table.class_column, "label") if name)
    choices = [asked] if asked[1:] or (asked and table.has_header) else [usual, *plain]
    found = ([find_name(table.columns, name) for name in names] for names in choices if names)
    positions = [at for at in next((places for places in found if None not in places), ()) if at is not None]
    if both := [at for at in positions if at in text]:
        if not (asked or required):
            return []
        raise InputError(f"The column '{table.columns[both[0]]}' cannot be both the text and the label.")
    if not set(positions).isdisjoint(router_answers(table.columns)):
        raise _routed(table, asked, usual)
    if not (positions or may_lack) and (required or asked):
        raise no_labels(table, asked, usual, text)
    return positions


def _routed(table: Table, asked: Sequence[str], usual: Sequence[str]) -> InputError:
    answers = router_answers(table.columns)
    wanted = next(
        names
        for names in (asked, usual, ["label"])
        if names and not any(find_name(table.columns, name) in answers for name in names)
    )
    named = " and ".join(f"'{name}'" for name in wanted)
    place = f"columns named {named}" if wanted[1:] else f"a column named {named}, or name that column with --label"
    return InputError(
        f"{table.name} is a routed file, and a router's answers, such as '{table.columns[answers[0]]}', are not "
        f"labels. Put the right class of each row that a person has checked in {place}. Rows that are left blank "
        "there are not used."
    )


def no_labels(table: Table, asked: Sequence[str], usual: Sequence[str], text: Sequence[int | None]) -> InputError:
    if router_answers(table.columns):
        return _routed(table, asked, usual)
    wanted = asked or usual
    if not table.has_header:
        lack = "no columns, so it has no levels" if wanted[1:] else "no labels"
        return InputError(f"{table.name} has {lack}. Give a table with a label column, or a folder per class.")
    missing = next(name for name in [*wanted, "label"] if find_name(table.columns, name) is None)
    return _unclear(table, missing, "--label", [*text, *(find_name(table.columns, name) for name in wanted)])


def is_listing(columns: Sequence[str]) -> bool:
    """Whether these are the columns of suspects.csv or conflicts.csv."""
    return all(find_name(columns, name) is not None for name in ("file", "row", "text", "label"))


def is_sheet_of_suggestions(columns: Sequence[str]) -> bool:
    """Whether `suggest` or `label` wrote these columns."""
    return find_name(columns, SUGGESTED) is not None and not is_listing(columns)


def beside_topics(columns: Sequence[str], label: Sequence[int], text: Sequence[int]) -> int | None:
    """If the labels are a run's topics: the column `label`, in which a person outranks them."""
    own = find_name(columns, "label")
    return own if len(label) == 1 and label[0] in topic_answers(columns) and own not in text else None


def router_answers(columns: Sequence[str]) -> list[int]:
    """The columns that `predict` added: from the first `predicted` on, those with one of its names."""
    found = {at: match[1] for at, name in enumerate(columns) if (match := _ANSWER.fullmatch(name_key(name)))}
    return list(dropwhile(lambda at: found[at] != "predicted", found))


def topic_answers(columns: Sequence[str]) -> dict[int, int]:
    """The columns that `cluster` or `predict` added for topics, each with the place of its topics' numbers."""
    found, numbers = {}, None
    for at, name in enumerate(columns):
        match = _TOPIC_ANSWER.fullmatch(name_key(name))
        numbers = None if not match else at if match[1] == "cluster" else numbers
        if numbers is not None:
            found[at] = numbers
    return found


def missing_column(name: str, wanted: str, columns: Sequence[str], rows: Iterable[Row]) -> str:
    """The start of a message, listing the columns with a sample of each."""
    rows = list(islice(rows, SAMPLE_ROWS))
    lines = [f"{name} has no column '{wanted}'. Its columns are:"]
    for position, column in enumerate(columns[:LISTED_COLUMNS]):
        sample = next((row[position] for row in rows if not is_blank(row[position])), None)
        lines.append(f"  {shorten(column)}: {'(blank)' if sample is None else shorten(sample)}")
    if len(columns) > LISTED_COLUMNS:
        lines.append(f"  and {len(columns) - LISTED_COLUMNS:,} more")
    return "\n".join(lines)


def _unclear(table: Table, wanted: str, option: str, taken: Sequence[int | None]) -> InputError:
    rows = list(islice((row for row in table.rows if not is_blank("".join(row))), SAMPLE_ROWS))

    def likeliness(position: int) -> tuple[bool, float]:
        cells = [row[position] for row in rows if not is_blank(row[position])]
        distinct = set(cells)
        if option == "--text":
            return True, sum(map(str.isalpha, "".join(cell[:500] for cell in distinct)))
        return len(distinct) > 1, -len(distinct) / (len(cells) or 1)

    taken = [*taken, *router_answers(table.columns)]
    free = [position for position in range(len(table.columns)) if position not in taken]
    advice = f"Add a column named {wanted}."
    if free:
        likeliest = shorten(table.columns[max(free, key=likeliness)])
        advice = f"Choose one with {option}, for example: {option} {quote(likeliest)}"
    if option == "--label":
        advice += "\nIf no column holds the labels, make them with swarmtext label or swarmtext suggest."
    if len(table.columns) == 1 and option == "--text" and find_name(table.columns, "text") is None:
        advice += "\nIf the file has no header, add a first line that says: text"
    # The notes may hold the real cause: another sheet, a title row or an encoding.
    return InputError("\n".join([missing_column(table.name, wanted, table.columns, rows), advice, *table.notes]))
