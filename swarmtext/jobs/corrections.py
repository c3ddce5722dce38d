"""Later inputs of `train`: a row that comes again counts once, under its latest label."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from swarmtext.files.corpus import Corpus, Input
from swarmtext.files.labels import label_key
from swarmtext.files.names import find_name
from swarmtext.jobs.reading import documents
from swarmtext.text.vectorizer import fingerprints

_AGAIN, _RELABELLED = "given again", "relabelled in a later file"
_LISTING_COLUMNS = ("file", "row", "text", "label")  # of suspects.csv and conflicts.csv


@dataclass
class Merged:
    """A corrected record keeps its own place, date and group."""

    labels: list[str]  # for every record: "" if it has none, or only repeats an earlier one
    given_by: dict[int, int] = field(default_factory=dict)  # the later record that gave one its label
    skipped: Counter[str] = field(default_factory=Counter)
    copies: int = 0  # that took the new label of a corrected text


def merge_inputs(corpus: Corpus) -> Merged:
    labels, has_text = corpus.labels or [], corpus.has_text()
    merged = Merged([label if present else "" for label, present in zip(labels, has_text, strict=True)])
    if len(corpus.inputs) > 1:
        merger = _Merger(corpus, merged)
        ends = pairwise(accumulate((len(given.row_numbers) for given in corpus.inputs), initial=0))
        for given, (first, last) in zip(corpus.inputs, ends, strict=True):
            merger.add(given, [row for row in range(first, last) if has_text[row]])
    return merged


class _Merger:
    def __init__(self, corpus: Corpus, merged: Merged) -> None:
        self._corpus, self._merged, self._labels = corpus, merged, merged.labels
        self._texts = fingerprints(documents(corpus)).tolist()
        self._kept: list[int] = []
        self._free: dict[int, None] = {}  # earlier records that the input in hand has not mentioned
        self._new: list[int] = []  # its records that have no earlier one so far
        self._is_listing = False

    def add(self, given: Input, rows: list[int]) -> None:
        """Pairs each row with an earlier one of its text: by its place or its id if it has one, or else by label."""
        self._free, self._new = dict.fromkeys(self._kept), rows
        self._is_listing = is_listing = all(find_name(given.columns, name) is not None for name in _LISTING_COLUMNS)
        ids = [] if is_listing else self._id_columns(given)
        if is_listing:
            self._pair_listed()
        spoken = {row: self._labels[row] for row in rows if self._labels[row]}
        for values in ids:
            self._pair(values.__getitem__)
        if not ids:
            self._pair(self._labels.__getitem__)
            self._pair(lambda row: None)
        if not (ids or is_listing):
            self._relabel_other_copies(spoken)
        self._kept += self._new

    def _id_columns(self, given: Input) -> list[list[str]]:
        """The columns that tell all the earlier rows apart, and all the new ones. Two tickets can have one text."""
        corpus, found = self._corpus, []
        for name in given.columns if self._kept and self._new else ():
            if name != given.label_column and find_name([*corpus.text_columns, "text"], name) is None:
                values = list(map(label_key, corpus.column(name)))
                filled = [[values[row] for row in rows if values[row]] for rows in (self._kept, self._new)]
                if filled[0] and len(filled[1]) == len(self._new) and all(len(set(own)) == len(own) for own in filled):
                    found.append(values)
        return found

    def _pair_listed(self) -> None:
        """A list of ours names each row's place, and its labels have been through the label map once already."""
        corpus = self._corpus
        files, numbers, typed = map(corpus.column, ("file", "row", "label"))
        classes = {label_key(self._labels[row]): self._labels[row] for row in self._kept}
        for row in self._new:
            self._labels[row] = classes.get(label_key(typed[row]), self._labels[row])
        places = {row: (corpus.origins[row][0], str(corpus.origins[row][1])) for row in self._kept}
        places |= {row: (files[row], label_key(numbers[row])) for row in self._new}
        self._pair(places.__getitem__)
        self._pair(lambda row: places[row][1])  # the file may have been moved

    def _pair(self, key: Callable[[int], Hashable]) -> None:
        earlier: dict[Hashable, list[int]] = defaultdict(list)
        for row in reversed(self._free):
            earlier[self._texts[row], key(row)].append(row)
        unpaired = []
        for row in self._new:
            if matches := earlier.get((self._texts[row], key(row))):
                match, label = matches.pop(), self._labels[row]
                if label and self._labels[match]:
                    self._merged.skipped[_AGAIN if label == self._labels[match] else _RELABELLED] += 1
                self._relabel(match, row, label)
                self._labels[row] = ""
            else:
                unpaired.append(row)
        self._new = unpaired

    def _relabel_other_copies(self, spoken: dict[int, str]) -> None:
        """A correction that names only a text must win over all its copies."""
        by_text: dict[int, dict[str, int]] = defaultdict(dict)
        for row, label in spoken.items():
            by_text[self._texts[row]].setdefault(label, row)
        for row in list(self._free):
            if (labels := by_text.get(self._texts[row])) and self._labels[row] not in ("", *labels):
                label, later = next(iter(labels.items()))
                self._relabel(row, later, label)
                self._merged.copies += 1

    def _relabel(self, row: int, later: int, label: str) -> None:
        del self._free[row]
        if label and not (self._is_listing and label == self._labels[row]):  # an unmended row says nothing
            self._labels[row], self._merged.given_by[row] = label, later
