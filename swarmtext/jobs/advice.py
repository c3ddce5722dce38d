"""What `suggest` and `label` share: an advisor for the records of some inputs, and a description of those."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Backend
from swarmtext.errors import InputError
from swarmtext.files.columns import is_sheet_of_suggestions
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.labelled_input import LabelledInput
from swarmtext.jobs.reading import describe_input, documents_of, labels_of
from swarmtext.routing.folds import stratified_sample
from swarmtext.routing.pool import MOST_LABELLED
from swarmtext.routing.suggesting import USUAL_PRECISION, Advisor, Estimate, Opinion
from swarmtext.text.settings import TextOptions, resolve_text


class Advice:
    def __init__(self, given: LabelledInput, options: TextOptions, backend: str) -> None:
        self._corpus = corpus = given.corpus
        if corpus.counts is not None:
            raise InputError("This input holds term counts, and a person needs texts to label.")
        if not (given.by_person or given.by_topic or given.unlabelled):
            raise InputError("No row has any text, so there is nothing to label.")
        documents, names = documents_of(corpus), labels_of(corpus, given.by_person)
        classes = np.unique(names, return_inverse=True)[1]
        labelled = np.array(given.by_person, int)[stratified_sample(classes, MOST_LABELLED, seed=0)]
        others = np.array(sorted(given.by_topic + given.unlabelled), int)
        if len(labelled) < len(names):  # the labelled rows that were left out have copies too
            fingerprints = documents.fingerprints()
            others = others[~np.isin(fingerprints[others], fingerprints[given.by_person])]
        self.backend = choose_backend(backend)
        self.advisor = Advisor(documents, labelled, others, resolve_text(options, "default"), self.backend)
        self.records: list[int] = self.advisor.rows.tolist()
        self.text_of = {record: text for text, record in enumerate(self.records)}
        self.labels = dict(
            zip(map(self.text_of.__getitem__, labelled), labels_of(corpus, labelled.tolist()), strict=True)
        )
        # A row that came back from an earlier round without a label is one that its reader could not place.
        sheets = [is_sheet_of_suggestions(each.columns) for each in corpus.inputs for _ in each.row_numbers]
        passed = documents.take([row for row in given.repeats if sheets[row]]).fingerprints()
        asked = np.flatnonzero(np.isin(documents.take(self.records).fingerprints(), passed)).tolist()
        self.skipped = [text for text in asked if text not in self.labels]

    def estimate(self, opinion: Opinion | None, precision: float = USUAL_PRECISION) -> Estimate | None:
        """There is none for sets. The advisor takes each as one class, and so does far worse than a router."""
        return None if self._corpus.scheme.several else self.advisor.estimate(opinion, precision)

    def suggestion(self, text: int, opinion: Opinion | None) -> str:
        """The likeliest class or, before there is one, the text's topic."""
        return (
            opinion.names[opinion.values[text].argmax()]
            if opinion
            else labels_of(self._corpus, [self.records[text]])[0]
        )


def describe_labelling(
    given: LabelledInput, paths: Sequence[Path], reading: ReadOptions, backend: Backend
) -> dict[str, Any]:
    """The last of `paths` is the result. `arguments` are those with which another command reads them all."""
    named: dict[str, Sequence[Any]] = {
        "--text": reading.text,
        "--label": reading.label,
        "--label-map": [reading.label_file],
    }
    named |= {"--sheet": [reading.sheet], "--encoding": [reading.encoding]}
    options = [word for flag, values in named.items() for value in values if value for word in (flag, value)]
    return describe_input(given.corpus) | {
        "documents": len(given.by_person) + len(given.by_topic) + len(given.unlabelled),
        "labelled": len(given.by_person),
        "skipped": {reason: rows for reason, rows in given.corpus.skipped.items() if reason != "no label"},
        "notes": [*given.corpus.notes, *backend.notes],
        "arguments": list(map(str, [*paths, *options])),
        "out": str(paths[-1]),
        "backend": backend.name,
    }
