"""The layout of the files that `suggest` and `label` write: the input's columns, a place for the label, and ours."""

from collections.abc import Sequence

from swarmtext.files.columns import SUGGESTED, is_listing, is_sheet_of_suggestions, topic_answers
from swarmtext.files.corpus import Corpus
from swarmtext.files.label_scheme import LEVEL_JOINER
from swarmtext.files.names import added_columns, find_name
from swarmtext.files.options import ReadOptions
from swarmtext.files.table import Row, is_blank


class Sheet:
    def __init__(self, corpus: Corpus, reading: ReadOptions, added: Sequence[str] = (SUGGESTED,)) -> None:
        self._corpus, topics = corpus, [corpus.columns[at] for at in topic_answers(corpus.columns)]
        labels = corpus.label_columns or reading.label or ["label"]
        if len(labels) == 1 and find_name(topics, labels[0]) is not None:  # the topics stay, as a first guess
            labels = ["label"]
        first = corpus.inputs[0].columns
        ours = added if is_sheet_of_suggestions(first) else added_columns(first, added)
        # With the columns of suspects.csv, the file would be read back as such a list.
        tables = [first, *(each.columns for each in corpus.inputs[1:] if not is_listing(each.columns))]
        self._kept = [
            at for at, name in enumerate(corpus.columns) if any(find_name(own, name) is not None for own in tables)
        ]
        kept = [corpus.columns[at] for at in self._kept]
        self.columns = [*kept, *(name for name in [*labels, *ours] if find_name(kept, name) is None)]
        named = reading.text and all(find_name(kept, name) is not None for name in reading.text)
        self._texts = [find_name(kept, name) or 0 for name in (reading.text if named else ["text"])]
        self._labels = [find_name(self.columns, name) or 0 for name in labels]
        self.places = {name: find_name(self.columns, own) or 0 for name, own in zip(added, ours, strict=True)}
        self.label_columns = [self.columns[at] for at in self._labels]

    def cells(self, record: int) -> list[str]:
        cells = [self._corpus.rows[record][at] for at in self._kept] + [""] * (len(self.columns) - len(self._kept))
        if all(is_blank(cells[at]) for at in self._texts):  # its input has the text under another heading
            cells[self._texts[0]] = self._corpus.texts[record] or cells[self._texts[0]]
        return cells

    def row(self, record: int, label: str, suggested: str, earlier: Row | None = None) -> list[str]:
        cells = list(earlier or self.cells(record))
        parts = label.split(LEVEL_JOINER) if self._labels[1:] else [label]
        for at, part in zip(self._labels, [*parts, *[""] * len(self._labels)], strict=False):
            cells[at] = part
        cells[self.places[SUGGESTED]] = suggested
        return cells
