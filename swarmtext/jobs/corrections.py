"""Later inputs of `train`: a row that comes again counts once, under its latest label."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from swarmtext.files.columns import is_listing, is_sheet_of_suggestions, router_answers
from swarmtext.files.corpus import Corpus, Input
from swarmtext.files.labels import Classes, label_key
from swarmtext.files.names import find_name
from swarmtext.jobs.reading import documents_of
from swarmtext.messages import translatable

LISTED_AS = "listed_as"  # the label as it was written, which tells a mended row from the others
_AGAIN, _RELABELLED = translatable("given again"), translatable("relabelled in a later file")
_ID = re.compile(r"(?!\d{1,4}-\w{1,3}-\d{1,4}$)(?=.*\d)[\w#-]+")  # a code with a digit, unless it is a date

Filter = Callable[[int], object] | None


@dataclass
class Merged:
    """A corrected record keeps its own place, date and group."""

    labels: list[str]  # for every record: "" if it has none, or only repeats an earlier one
    given_by: dict[int, int] = field(default_factory=dict)  # the later record that gave one its label
    repeats: dict[int, int] = field(default_factory=dict)  # the earlier record that a later one is
    skipped: Counter[str] = field(default_factory=Counter)
    copies: int = 0  # that took the new label of a corrected text


def merge_inputs(corpus: Corpus, topics: Sequence[str]) -> Merged:
    """`topics` is filled for each record whose label is a topic. Those never replace a person's label."""
    labels, has_text = corpus.labels or [], corpus.has_text()
    merged = Merged([label if present else "" for label, present in zip(labels, has_text, strict=True)])
    if len(corpus.inputs) > 1:
        merger = _Merger(corpus, merged, topics)
        ends = pairwise(accumulate((len(given.row_numbers) for given in corpus.inputs), initial=0))
        for given, (first, last) in zip(corpus.inputs, ends, strict=True):
            merger.add(given, [row for row in range(first, last) if has_text[row]])
    return merged


class _Merger:
    def __init__(self, corpus: Corpus, merged: Merged, topics: Sequence[str]) -> None:
        self._corpus, self._merged, self._labels, self._topics = corpus, merged, merged.labels, topics
        self._texts = documents_of(corpus).fingerprints().tolist()
        self._kept: list[int] = []
        self._free: dict[int, None] = {}  # earlier records that the input in hand has not mentioned
        self._new: list[int] = []  # its records that have no earlier one so far
        self._is_sheet = False  # whether `suggest` or `label` wrote it: its rows are meant to replace topics
        self._first = list(self._labels)
        self._repeats_label: Callable[[int, int], bool]  # whether a later row only carries an earlier one's old label
        self._unchanged: set[int] = set()  # later records that changed nothing, and so correct no copy either

    def add(self, given: Input, rows: list[int]) -> None:
        """Pairs each row with an earlier one of its text: by its place or its id if it has one, or else by label."""
        self._free, self._new, self._repeats_label = dict.fromkeys(self._kept), rows, lambda row, earlier: False
        is_listed, self._is_sheet = is_listing(given.columns), is_sheet_of_suggestions(given.columns)
        if is_listed or router_answers(given.columns):  # these carry the input's labels along
            self._repeats_label = lambda row, earlier: (
                self._labels[row] in (self._first[earlier], self._labels[earlier])
            )
        if is_listed:
            self._pair_listed(find_name(given.columns, LISTED_AS) is not None)
        elif self._is_sheet and len(given.label_columns) == 1:
            self._unmap(self._corpus.column(given.outranking or given.label_columns[0]))
        ids = [] if is_listed else self._id_columns(given)
        given_labels = {row: self._labels[row] for row in rows if self._labels[row]}
        for values in ids:
            self._pair(values.__getitem__, later=values.__getitem__)
        for key in (self._labels.__getitem__, lambda row: None):
            # Two rows of one text are two tickets only if both have an id.
            self._pair(key, earlier=lambda row: not any(values[row] for values in ids))
            self._pair(key, later=lambda row: not any(values[row] for values in ids))
        if not (ids or is_listed):
            self._relabel_other_copies(given_labels)
        self._kept += self._new

    def _id_columns(self, given: Input) -> list[list[str]]:
        """The values of each column that tells the earlier rows apart, and the new ones."""
        corpus, found = self._corpus, []
        answers = [given.columns[at] for at in router_answers(given.columns)]
        taken = [*corpus.text_columns, "text", *(given.label_columns or ["label"]), *answers]
        for name in given.columns if self._kept else ():
            if find_name(taken, name) is not None:
                continue
            values = list(map(_as_id, corpus.column(name)))
            filled = [[row for row in rows if values[row]] for rows in (self._kept, self._new)]
            before, now = ({values[row]: self._texts[row] for row in rows} for rows in filled)
            # A count of a file's own rows gives one number to different texts.
            agreeing = [before[value] == now[value] for value in before.keys() & now.keys()]
            if (
                before
                and now
                and [len(before), len(now)] == list(map(len, filled))
                and 2 * sum(agreeing) >= len(agreeing)
            ):
                found.append(values)
        return found

    def _pair_listed(self, says_what_was_listed: bool) -> None:
        """A list of ours names each row's place."""
        corpus = self._corpus
        files, numbers, typed = map(corpus.column, ("file", "row", "label"))
        listed = corpus.column(LISTED_AS) if says_what_was_listed else typed
        unmapped = self._unmap(typed, listed)
        if says_what_was_listed:
            self._repeats_label = lambda row, earlier: unmapped[typed[row]] == unmapped[listed[row]]
        places = {row: (corpus.origins[row][0], str(corpus.origins[row][1])) for row in self._kept}
        places |= {row: (files[row], label_key(numbers[row])) for row in self._new}
        self._pair(places.__getitem__)
        self._pair(lambda row: places[row][1])  # the file may have been moved
        if says_what_was_listed:  # or its rows may have
            self._pair(lambda row: label_key(self._labels[row] if row in self._free else listed[row]))

    def _unmap(self, typed: list[str], *more: list[str]) -> dict[str, str]:
        """Our files show the classes after the label map, so one that is `typed` there is not mapped again."""
        scheme, known = self._corpus.scheme, {self._labels[row] for row in self._kept}
        classes = {part for label in known for part in scheme.split(label)} - {""}
        cells = Counter(column[row] for column in (typed, *more) for row in self._new)
        unmapped, _ = Classes({}, known, scheme).assign(cells)
        for row in self._new:
            if unmapped[typed[row]] and classes.issuperset(scheme.split(unmapped[typed[row]])):
                self._labels[row] = unmapped[typed[row]]
        return unmapped

    def _pair(self, key: Callable[[int], Hashable], earlier: Filter = None, later: Filter = None) -> None:
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for row in reversed(self._free) if self._new else ():
            if earlier is None or earlier(row):
                waiting[self._texts[row], key(row)].append(row)
        unpaired = []
        for row in self._new:
            if (later is None or later(row)) and (matches := waiting.get((self._texts[row], key(row)))):
                match = matches.pop()
                before, label = self._labels[match], self._labels[row]
                stays = before and (self._repeats_label(row, match) or self._outranks(match, row))
                is_counted = (
                    label and before and not (self._is_sheet and (self._is_topic(match) or self._is_topic(row)))
                )
                self._relabel(match, row, "" if stays else label)
                if is_counted:
                    self._merged.skipped[_AGAIN if before == self._labels[match] else _RELABELLED] += 1
                self._labels[row], self._merged.repeats[row] = "", match
            else:
                unpaired.append(row)
        self._new = unpaired

    def _relabel_other_copies(self, given_labels: dict[int, str]) -> None:
        """A correction that names only a text must win over all its copies."""
        by_text: dict[int, dict[str, int]] = defaultdict(dict)
        for row, label in given_labels.items():
            if row not in self._unchanged:
                by_text[self._texts[row]].setdefault(label, row)
        for row in list(self._free):
            if (labels := by_text.get(self._texts[row])) and self._labels[row] not in ("", *labels):
                label, later = next(iter(labels.items()))
                if not self._outranks(row, later):
                    self._relabel(row, later, label)
                    self._merged.copies += 1

    def _is_topic(self, row: int) -> bool:
        return bool(self._topics[self._merged.given_by.get(row, row)])

    def _outranks(self, earlier: int, later: int) -> bool:
        return self._is_topic(later) and not self._is_topic(earlier)

    def _relabel(self, row: int, later: int, label: str) -> None:
        del self._free[row]
        if label:
            self._labels[row], self._merged.given_by[row] = label, later
        else:
            self._unchanged.add(later)


def _as_id(cell: str) -> str:
    """What a spreadsheet leaves of an id, which loses its zeros and its digits past 15. Dates come back changed."""
    key = label_key(cell)
    if key.isdecimal():
        return f"{key.lstrip('0')[:15]} of {len(key.lstrip('0'))}"
    return key if _ID.fullmatch(key) else ""
