"""Tells a column of lists of labels from one of names with commas in them, and splits a list."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from itertools import pairwise

from swarmtext.files.cells import cell_text
from swarmtext.files.names import name_key

SEPARATORS = (";；", "\n", "|", "、,，")  # the later, the likelier to be part of a name
ANY_SEPARATOR = "".join(SEPARATORS)
_COMMAS, _NEVER_IN_PATHS = SEPARATORS[-1], SEPARATORS[:2]
_JSON_LIST = re.compile(r"\[\s*([\"'\d].*)?\]", re.DOTALL)
_ITEM = re.compile(r"'([^']*)'|\"([^\"]*)\"|([^\s,]+)")
_CODE = re.compile(r"[a-z]{1,6}[-_.]?\d[\w.-]*")
_DECIMAL = re.compile(r"\d+,\d+")
LIST_SHARE = 0.02  # with fewer rows than this, lists are taken for typing mistakes
_PLAIN_SHARE, _PLAIN_ROWS = 0.1, 50  # either shows that the lists are meant
_SURE_SHARE = 0.75  # of the parts; a rare label gives no sign of being one
_ALWAYS = 3  # rows in which two parts must keep together to look like one name


def split_list(label: str, names: Container[str], separators: tuple[str, ...] = SEPARATORS) -> list[str]:
    """The labels in a cell. What has its `name_key` among the `names` stays whole."""
    if not separators or name_key(label) in names:
        return [label]
    if (items := _json_items(label)) is not None:
        return items
    parts = [part for piece in _cut(label, separators[0]) for part in split_list(piece, names, separators[1:])]
    is_name = separators[0] == _COMMAS and len(parts) > 1 and not any(name_key(part) in names for part in parts)
    return [label] if is_name else parts


def find_lists(labels: Collection[str], declared: Collection[str], separators: str, with_tags: bool) -> list[str]:
    """Names have commas too ("Payday loan, title loan, or personal loan"), so the parts must be labels themselves."""
    split = _split_all(labels, declared, separators)
    return _lists(split, _sure_labels(split, declared, with_tags), declared)


def listed_names(sizes: Mapping[str, int], declared: Collection[str]) -> set[str] | None:
    """If a column plainly holds lists, the `names` for `split_list`. `sizes` has the rows of each label as typed."""
    rows, most, found = sum(sizes.values()), 0, None
    enough = max(2, LIST_SHARE * rows, min(_PLAIN_SHARE * rows, _PLAIN_ROWS))
    for separators in (*SEPARATORS, ANY_SEPARATOR):
        split = _split_all(sizes, declared, separators)
        sure = _sure_labels(split, declared, with_tags=separators in _NEVER_IN_PATHS)
        listed = sum(sizes[label] for label in _lists(split, sure, declared))
        if listed >= enough and listed > most and not _is_doubtful(split, sure, sizes, _COMMAS in separators):
            most, found = listed, _whole_names(split, sure, separators)
    return found


def _lists(split: Mapping[str, list[str]], sure: set[str], declared: Container[str]) -> list[str]:
    return [
        label
        for label, parts in split.items()
        if (_is_json(label) and name_key(label) not in declared) or (parts[1:] and sure.issuperset(parts))
    ]


def _is_json(label: str) -> bool:
    return bool(_JSON_LIST.fullmatch(label.strip()))


def _json_items(label: str) -> list[str] | None:
    if not _is_json(label):
        return None
    try:
        return list(map(cell_text, json.loads(label)))
    except (ValueError, RecursionError):  # Python's and NumPy's lists, as pandas saves them
        return ["".join(item) for item in _ITEM.findall(label.strip()[1:-1])]


def _cut(label: str, separators: str) -> list[str]:
    return [part for part in re.split(f"[{separators}]", label) if name_key(part)]


def _split_all(labels: Collection[str], declared: Container[str], separators: str) -> dict[str, list[str]]:
    """The keys of each label's parts."""
    split = {}
    for label in labels:
        items = [label] if name_key(label) in declared else _json_items(label)
        split[label] = list(filter(None, map(name_key, _cut(label, separators) if items is None else items)))
    return split


def _sure_labels(split: Mapping[str, list[str]], declared: Collection[str], with_tags: bool) -> set[str]:
    """The parts that are labels: they stand alone, are codes, or move about, or are listed with several that move.

    In "Billing|Late" and "Post|Late" each part keeps its place, as in a path. `with_tags` takes such a "Late" for a
    label if "Billing" and "Post" are.
    """
    alone = {part for label, parts in split.items() if len(parts) == 1 or _is_json(label) for part in parts}
    lists = [parts for parts in split.values() if parts[1:]]
    moving = {parts[0] for parts in lists}.intersection(part for parts in lists for part in parts[1:])
    vouching = moving | alone if with_tags else moving
    company = defaultdict[str, set[str]](set)
    for parts in lists:
        beside = list(vouching.intersection(parts))[:2]
        for part in parts:
            company[part].update(beside)
    vouched = {part for part, beside in company.items() if len(beside) > 1 or _CODE.fullmatch(part)}
    return {*declared, *alone, *moving, *vouched}


def _is_doubtful(split: Mapping[str, list[str]], sure: set[str], sizes: Mapping[str, int], at_commas: bool) -> bool:
    """Whether many parts are no labels, or commas cut a number, or a name: two parts that are never apart."""
    cut = [label for label, parts in split.items() if parts[1:] and not _is_json(label)]
    rows, pairs, are_sure = Counter[str](), Counter[tuple[str, str]](), Counter[bool]()
    for label, parts in split.items():
        rows.update(dict.fromkeys(parts, sizes[label]))
    for label in cut:
        pairs.update(dict.fromkeys(pairwise(split[label]), sizes[label]))
        for part in split[label]:
            are_sure[part in sure] += sizes[label]
    cuts_name = any(_ALWAYS <= count == rows[first] == rows[second] for (first, second), count in pairs.items())
    cuts_numbers = bool(cut) and all(map(_DECIMAL.fullmatch, cut))
    return are_sure[True] < _SURE_SHARE * are_sure.total() or (at_commas and (cuts_name or cuts_numbers))


def _whole_names(cells: Iterable[str], sure: set[str], separators: str) -> set[str]:
    """A part may hold another separator. It is a name, unless it is a list of labels that was typed that way."""
    parts = {part for cell in cells if not _is_json(cell) for part in _cut(cell, separators)}
    pieces = {name_key(part): list(map(name_key, _cut(part, ANY_SEPARATOR))) for part in parts}
    mixed = {key: all(piece in pieces for piece in cut) for key, cut in pieces.items() if cut[1:]}
    return {key for key in (*sure, *mixed) if not mixed.get(key)}
