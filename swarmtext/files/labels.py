"""Turns labels as typed into classes, and notices columns that hold something else."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from swarmtext.files.names import INVISIBLE, name_key, shorten, some

LIST_SEPARATOR = re.compile(r"[,;|、，；\n]")
JSON_LIST = re.compile(r"\[\s*([\"'\d].*)?\]", re.DOTALL)
CODE = re.compile(r"[a-z]{1,6}[-_.]?\d[\w.-]*")
WHOLE_DECIMAL = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
LIST_SHARE = 0.02  # with fewer rows than this, lists are taken for typing mistakes


def label_key(label: str) -> str:
    """Equal for the labels of one class. A number that has been through a column of floats comes back as 1.0."""
    key = name_key(label)
    return whole[1] if (whole := WHOLE_DECIMAL.fullmatch(key)) else key


class Problem(NamedTuple):
    """What is wrong with a label column. The `example` may be a person's text, so it stays out of summaries."""

    finding: str
    example: str
    advice: str
    unusable: bool


class Classes:
    def __init__(self, label_map: Mapping[str, str], known: Iterable[str]) -> None:
        self._renamed = {label_key(old): _tidy(new) for old, new in label_map.items() if label_key(new)}
        self._spelling = {label_key(name): name for name in (*self._renamed.values(), *known)}
        self._declared = set(self._spelling)

    def assign(self, typed: Counter[str]) -> tuple[dict[str, str], list[str]]:
        """Each label's class, or "" for none, and notes on what was merged. The commonest spelling names a class."""
        classes: dict[str, str] = {}
        spellings = defaultdict(list)
        for label, _ in typed.most_common():
            key = label_key(label)
            spellings[key].append(label)
            name = self._renamed.get(key, _tidy(label)) if key else ""
            classes[label] = self._spelling.setdefault(label_key(name), name)
        merged = [" and ".join(f"'{label}'" for label in same) for key, same in spellings.items() if key and same[1:]]
        notes = []
        if merged:
            notes.append(f"Labels that differ only by spaces, letter case or a final .0 were merged: {some(merged)}.")
        if self._renamed:
            changed = sum(key in self._renamed for key in spellings)
            kept = [f"'{same[0]}'" for key, same in spellings.items() if key and key not in self._renamed]
            rest = f"; it does not name {some(kept)}" if kept else ""
            notes.append(f"The label map applied to {changed:,} of {changed + len(kept):,} labels{rest}.")
        return classes, notes

    def problem(self, column: str, typed: Counter[str], classes: Mapping[str, str]) -> Problem | None:
        sizes: Counter[str] = Counter()
        for label, rows in typed.items():
            sizes[classes[label]] += rows
        del sizes[""]
        rows = sizes.total()
        unknown = [label for label in sizes if label_key(label) not in self._declared]
        if lists := _lists(unknown, sizes):
            listed = sum(sizes[label] for label in lists)
            return Problem(
                f"The label column '{column}' holds lists of labels in {listed:,} of {rows:,} rows",
                shorten(lists[0]),
                "A document has one class: keep one label a row, or give each list a class with --label-map.",
                listed >= LIST_SHARE * rows,
            )
        # A few rows over many classes are nearly all different too, but class names seldom hold digits.
        numbered = all(any(map(str.isdigit, label)) for label in unknown)
        if rows >= (10 if numbered else 50) and len(unknown) >= 0.9 * rows:
            return Problem(
                f"The label column '{column}' holds ids or free text, not classes: {len(sizes):,} different values in "
                f"{rows:,} rows",
                shorten(unknown[0]),
                "Choose another column with --label.",
                True,
            )
        return None


def _tidy(label: str) -> str:
    """Removes only what cannot be seen."""
    return unicodedata.normalize("NFC", label).replace("\xa0", " ").strip().strip(INVISIBLE).strip()


def _lists(labels: Sequence[str], classes: Iterable[str]) -> list[str]:
    """Names have commas too ("Payday loan, title loan, or personal loan"), so the parts must be labels themselves."""
    alone = set(map(label_key, classes))
    split = {label: [key for part in LIST_SEPARATOR.split(label) if (key := label_key(part))] for label in labels}
    split = {label: parts for label, parts in split.items() if len(parts) > 1}
    # In "Billing|Late" and "Post|Late" each part keeps its place. In lists, parts move about.
    leading = {parts[0] for parts in split.values()}
    moving = leading.intersection(part for parts in split.values() for part in parts[1:])
    return [
        label
        for label in labels
        if JSON_LIST.fullmatch(label)
        or (label in split and all(part in alone or part in moving or CODE.fullmatch(part) for part in split[label]))
    ]
