"""The layout of the files that `suggest` and `label` write: the input's columns, a place for the label, and ours."""

from collections.abc import Sequence

from swarmtext.files.columns import SUGGESTED, is_sheet_of_suggestions, topic_answers
from swarmtext.files.corpus import Corpus
from swarmtext.files.label_scheme import LEVEL_JOINER
from swarmtext.files.names import added_columns, find_name
from swarmtext.files.table import Row


class Sheet:
    def __init__(self, corpus: Corpus, label_columns: Sequence[str], added: Sequence[str] = (SUGGESTED,)) -> None:
        self._corpus, topics = corpus, [corpus.columns[at] for at in topic_answers(corpus.columns)]
        labels = corpus.label_columns or label_columns or ["label"]
        if len(labels) == 1 and find_name(topics, labels[0]) is not None:  # the topics stay, as a first guess
            labels = ["label"]
        first = corpus.inputs[0].columns
        ours = added if is_sheet_of_suggestions(first) else added_columns(first, added)
        self.columns = [
            *corpus.columns,
            *(name for name in [*labels, *ours] if find_name(corpus.columns, name) is None),
        ]
        self._labels = [find_name(self.columns, name) or 0 for name in labels]
        self.places = {name: find_name(self.columns, own) or 0 for name, own in zip(added, ours, strict=True)}
        self.label_columns = [self.columns[at] for at in self._labels]

    def widened(self, cells: Row) -> list[str]:
        return [*cells, *[""] * (len(self.columns) - len(cells))]

    def row(self, record: int, label: str, suggested: str, earlier: Row | None = None) -> list[str]:
        cells = self.widened(earlier or self._corpus.rows[record])
        parts = label.split(LEVEL_JOINER) if self._labels[1:] else [label]
        for at, part in zip(self._labels, [*parts, *[""] * len(self._labels)], strict=False):
            cells[at] = part
        cells[self.places[SUGGESTED]] = suggested
        return cells
