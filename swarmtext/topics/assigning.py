"""Gives every document of a corpus its topic, by the rule that new documents will get."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmtext.backends.base import Backend
from swarmtext.engine.watch import Watch
from swarmtext.text.documents import Documents, TermCounts
from swarmtext.topics.corpus_counts import CorpusCounts
from swarmtext.topics.model import Assigner, Fit
from swarmtext.topics.sample import Sample


class Assigned(NamedTuple):
    assigner: Assigner
    labels: np.ndarray  # -1 for a document with no text
    fits: np.ndarray  # values of `Fit`

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.fits == Fit.GOOD], minlength=len(self.assigner.bias))


def assign_all(
    assigner: Assigner, documents: Documents, sample: Sample, backend: Backend, watch: Watch, counted: CorpusCounts
) -> Assigned:
    """A cluster that wins none of the sample is dropped. `counted` gets the other documents' term counts."""
    labels, fits, firsts = np.full(len(documents), -1), np.full(len(documents), Fit.NO_TEXT), sample.first_copies
    for spelling_always in (False, True):
        assigner = replace(assigner, spelling_always=spelling_always)
        placed, fits[sample.rows] = assigner.assign_counted(
            sample.documents, sample.all_counts, sample.encoded, backend
        )
        used, labels[sample.rows] = np.unique(placed, return_inverse=True)
        if len(used) == len(assigner.bias):
            break
    else:
        return assign_all(assigner.with_clusters(used), documents, sample, backend, watch, counted)
    others = np.flatnonzero((firsts == np.arange(len(firsts))) & (labels < 0))

    def on_batch(rows: np.ndarray, counts: TermCounts, words: list[str]) -> None:
        counted.add(others[rows], counts, words)
        watch.report("Assigning the documents", int(rows[-1]) + 1, len(others))

    labels[others], fits[others] = assigner.assign(documents.take(others), backend, on_batch)
    return Assigned(
        assigner, np.where(firsts >= 0, labels[firsts], -1), np.where(firsts >= 0, fits[firsts], Fit.NO_TEXT)
    )


def largest_first(assigned: Assigned) -> Assigned:
    order = np.argsort(-assigned.sizes, kind="stable")
    numbers = np.append(np.argsort(order), -1)
    labels = np.where(assigned.fits == Fit.TIED, 0, numbers[assigned.labels])
    return Assigned(assigned.assigner.with_clusters(order), labels, assigned.fits)
