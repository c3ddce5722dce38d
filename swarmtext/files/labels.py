"""Turns labels as typed into classes, sets or paths, and notices columns that hold something else."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from swarmtext.files.label_lists import ANY_SEPARATOR, LIST_SHARE, find_lists, listed_names, split_list
from swarmtext.files.label_scheme import LEVEL_JOINER, SET_JOINER, LabelScheme
from swarmtext.files.names import INVISIBLE, name_key, shorten, some
from swarmtext.messages import translatable

WHOLE_DECIMAL = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
_BETWEEN_LEVELS = re.compile(r"(?<!\S)>(?!\S)")
_PATH_ADVICE = "Give a column for each level, or write each path from its broadest level on, joined by ' > '."
_ONE_CLASS = translatable("keep one label a row, or give each list a class with --label-map.")


def label_key(label: str) -> str:
    """Equal for the labels of one class. A number that has been through a column of floats comes back as 1.0."""
    key = name_key(label)
    return whole[1] if (whole := WHOLE_DECIMAL.fullmatch(key)) else key


def typed_path(cells: Sequence[str]) -> str:
    """A row's levels, as a column of paths would hold them."""
    return LEVEL_JOINER.join(map(_as_level, cells)) if any(map(name_key, cells)) else ""


class Problem(NamedTuple):
    """What is wrong with a label column. The `example` may be a person's text, so it stays out of summaries."""

    finding: str
    example: str
    advice: str
    unusable: bool


class Classes:
    """Spells and renames each class by itself, whether it is a whole label, one of a set, or a level of a path."""

    def __init__(self, label_map: Mapping[str, str], known: Iterable[str], scheme: LabelScheme) -> None:
        self.scheme, self._known = scheme, list(known)
        self._mapped = {name_key(old) for old, new in label_map.items() if label_key(new)}
        self._renamed = {label_key(old): tidy_label(new) for old, new in label_map.items() if label_key(new)}
        self._found: set[str] = set()  # the names in the first input's lists
        self._list_advice = translatable(
            "Only a router trained on lists can be scored against them: {remedy}", remedy=_ONE_CLASS
        )

    def notice_lists(self, typed: Counter[str], are_joined: bool) -> None:
        """Reads sets from now on, if these labels plainly are lists. Those that a reader has joined leave no doubt."""
        filled, declared = {label: rows for label, rows in typed.items() if label_key(label)}, self._declared()
        names = listed_names(filled, declared | self._mapped)
        if are_joined and any(SET_JOINER in label and name_key(label) not in self._mapped for label in filled):
            names = {name_key(part) for label in filled for part in label.split(SET_JOINER)}
        if names is not None:
            self.scheme, self._found = LabelScheme(several=True), names - declared
        elif find_lists(filled, declared | self._mapped, ANY_SEPARATOR, with_tags=True):
            self._list_advice = translatable(
                "They are too few or too unclear to split. For several labels a row, write every label as a JSON "
                'list, such as ["a", "b"]. Otherwise {remedy}',
                remedy=_ONE_CLASS,
            )
        else:
            self._list_advice = translatable(
                "The first input decides, and it has none. Give one with lists first, or {remedy}", remedy=_ONE_CLASS
            )

    def _given(self) -> Iterator[tuple[int, str]]:
        """The classes that the label map or a model has spelt, each with its level."""
        for label in (*self._renamed.values(), *self._known):
            yield from self._placed(self.scheme.split(label))

    def _declared(self) -> set[str]:
        return {name_key(name) for _, name in self._given()}

    def assign(self, typed: Counter[str]) -> tuple[dict[str, str], list[str]]:
        """Each label as the scheme writes it, or "" for none, and notes. The commonest spelling names a class."""
        paths = {label_key(path): path for path in self._known}
        whole = self._declared() | self._mapped | self._found
        split = {label: self._split(label, whole, paths) for label in typed}
        sizes = Counter[tuple[int, str]]()
        for label, parts in split.items():
            sizes.update(dict.fromkeys(self._placed(takewhile(label_key, parts)), typed[label]))
        spelling = {(level, label_key(name)): name for level, name in self._given()}
        spellings, names = defaultdict(list), {}
        for (level, part), _ in sizes.most_common():
            spellings[level, label_key(part)].append(part)
            names[level, part] = [
                spelling.setdefault((at, label_key(name)), name) for at, name in self._placed(self._rename(part), level)
            ]
        classes = {
            label: self.scheme.join(name for part in self._placed(takewhile(label_key, parts)) for name in names[part])
            for label, parts in split.items()
        }
        gaps = sum(typed[label] for label, parts in split.items() if _has_gap(parts))
        return classes, list(self._notes(list(spellings.values()), gaps))

    def _split(self, label: str, whole: set[str], paths: Mapping[str, str]) -> list[str]:
        """A list or a path that the label map names is renamed whole."""
        if label_key(label) in self._renamed or not (self.scheme.several or self.scheme.levels):
            return [label]
        if self.scheme.several:
            return [part.strip() for part in split_list(label, whole) if label_key(part)]
        return [part.strip() for part in _BETWEEN_LEVELS.split(paths.get(label_key(label), label))]

    def _placed(self, parts: Iterable[str], first: int = 0) -> Iterator[tuple[int, str]]:
        """Each part with its level."""
        return ((at if self.scheme.levels else 0, part) for at, part in enumerate(parts, first))

    def _rename(self, part: str) -> list[str]:
        if (new := self._renamed.get(label_key(part))) is not None:
            return self.scheme.split(new)
        # A name from a JSON list must not read as two once it is joined.
        return [tidy_label(part).replace(SET_JOINER, ", ") if self.scheme.several else tidy_label(part)]

    def _notes(self, spellings: list[list[str]], gaps: int) -> Iterator[str]:
        if merged := [" and ".join(f"'{label}'" for label in same) for same in spellings if same[1:]]:
            yield translatable(
                "Labels that differ only by spaces, letter case or a final .0 were merged: {names}.", names=some(merged)
            )
        if self._renamed:
            kept = [f"'{same[0]}'" for same in spellings if label_key(same[0]) not in self._renamed]
            rest = translatable("; it does not name {names}", names=some(kept)) if kept else ""
            yield translatable(
                "The label map applied to {count:,} of {total:,} labels{rest}.",
                count=len(spellings) - len(kept),
                total=len(spellings),
                rest=rest,
            )
        if gaps:
            yield (
                translatable(
                    "Rows with a blank level before a filled one: {count:,}. A path ends at its first blank level, "
                    "so a row without the broadest has no label.",
                    count=gaps,
                )
            )

    def problem(self, column: str, typed: Counter[str], classes: Mapping[str, str], may_be_ids: bool) -> Problem | None:
        """The worst problem of any level."""
        levels = defaultdict[int, Counter[str]](Counter)
        for label, rows in typed.items():
            for level, part in self._placed(self.scheme.split(classes[label]) if classes[label] else ()):
                levels[level][part] += rows
        if self.scheme.levels and (misplaced := self._misplaced(classes)):
            return misplaced
        declared, columns = self._declared(), self.scheme.levels or [column]
        problems = (
            problem
            for level, sizes in levels.items()
            for problem in (
                self._lists(columns[level], sizes, declared),
                _ids(columns[level], sizes, declared) if may_be_ids else None,
            )
        )
        return max(filter(None, problems), key=lambda problem: problem.unusable, default=None)

    def _misplaced(self, classes: Mapping[str, str]) -> Problem | None:
        """A path with too many levels, or a finer class that was typed without the broader ones."""
        paths = [self.scheme.split(path) for path in (*self._known, *classes.values()) if path]
        broad, finer = {path[0] for path in paths if path[1:]}, {part for path in paths for part in path[1:]}
        for label, path in classes.items():
            is_bare = path in finer and path not in broad and path not in self._known and ">" not in label
            if is_bare or len(self.scheme.split(path)) > len(self.scheme.levels):
                form = LEVEL_JOINER.join(self.scheme.levels)
                return Problem(f"Some labels are not paths of '{form}'", shorten(label), _PATH_ADVICE, True)
        return None

    def _lists(self, column: str, sizes: Counter[str], declared: set[str]) -> Problem | None:
        if self.scheme.several or not (lists := find_lists(sizes, declared, ANY_SEPARATOR, with_tags=True)):
            return None
        listed = sum(sizes[label] for label in lists)
        surely = sum(sizes[label] for label in find_lists(sizes, declared, ANY_SEPARATOR, with_tags=False))
        return Problem(
            translatable(
                "The label column '{column}' holds lists of labels in {count:,} of {total:,} rows",
                column=column,
                count=listed,
                total=sizes.total(),
            ),
            shorten(lists[0]),
            translatable("A level has one class: {remedy}", remedy=_ONE_CLASS)
            if self.scheme.levels
            else self._list_advice,
            surely >= LIST_SHARE * sizes.total(),
        )


def _ids(column: str, sizes: Counter[str], declared: set[str]) -> Problem | None:
    rows, unknown = sizes.total(), [label for label in sizes if name_key(label) not in declared]
    # A few rows over many classes are nearly all different too, but class names seldom hold digits.
    numbered = all(any(map(str.isdigit, label)) for label in unknown)
    if rows < (10 if numbered else 50) or len(unknown) < 0.9 * rows:
        return None
    return Problem(
        translatable(
            "The label column '{column}' holds ids or free text, not classes: {count:,} different values in "
            "{total:,} rows",
            column=column,
            count=len(sizes),
            total=rows,
        ),
        shorten(unknown[0]),
        translatable("Choose another column with --label."),
        True,
    )


def tidy_label(label: str) -> str:
    """Removes only what cannot be seen."""
    return unicodedata.normalize("NFC", label).replace("\xa0", " ").strip().strip(INVISIBLE).strip()


def _as_level(cell: str) -> str:
    """A name such as "Delay > 5 days" loses the spaces that would make it two levels."""
    return ">".join(part.strip() for part in cell.split(">")) if _BETWEEN_LEVELS.search(cell) else cell


def _has_gap(parts: Sequence[str]) -> bool:
    filled = [bool(label_key(part)) for part in parts]
    return filled != sorted(filled, reverse=True)
