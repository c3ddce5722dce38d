"""Each input of a comparison is a corpus of its own."""

from collections import Counter
from dataclasses import replace

import numpy as np

from swarmtext.compare.cells import Dataset
from swarmtext.engine.watch import fingerprint
from swarmtext.errors import InputError
from swarmtext.jobs.reading import documents, labelled_rows, labels_of, read_source
from swarmtext.jobs.request import Source
from swarmtext.jobs.topic_labels import topic_numbers


def read_datasets(source: Source) -> tuple[list[Dataset], list[str]]:
    """The datasets, and notes on what was left out of them."""
    uses = Counter(path.name for path in source.paths)
    datasets: list[Dataset] = []
    notes: list[str] = []
    for path in source.paths:
        name = path.name if path.name and uses[path.name] == 1 else str(path)
        own = replace(source, paths=[path])
        corpus = read_source(own, labels="required")
        if any(topic_numbers(corpus, own)):
            corpus.notes.append(
                "Its labels are topics from a cluster run, so its scores are agreement with the topics."
            )
        rows = labelled_rows(corpus)
        data, labels = documents(corpus, rows), labels_of(corpus, rows)
        if len(set(labels)) < 2:
            raise InputError(
                f"A comparison needs documents of at least two classes, and {name} has {len(set(labels))}."
            )
        dataset = Dataset(name, fingerprint({}, data, labels), data, np.array(labels))
        if twin := next((other for other in datasets if other.digest == dataset.digest), None):
            raise InputError(f"{twin.name} and {name} hold the same documents. Give each corpus once.")
        datasets.append(dataset)
        notes += [f"{name}: {note}" for note in corpus.notes]
        notes += [f"{name}: {count:,} rows skipped ({reason})." for reason, count in corpus.skipped.items()]
    return datasets, notes
