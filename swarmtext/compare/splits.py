"""The outer folds of a comparison. The vocabulary and its weights are fitted on each fold's training rows alone."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.backends import choose_backend
from swarmtext.compare.cells import Dataset, Settings
from swarmtext.routing.copies import copy_pairs
from swarmtext.routing.folds import assign_folds, join
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.tuning import FOLDS
from swarmtext.text.documents import TermCounts
from swarmtext.text.vectorizer import Vectorizer, fingerprints
from swarmtext.text.words import Analyzer, Tokens


@dataclass
class Prepared:
    """What does not depend on the fold. Copies of a document share a group."""

    documents: Tokens | TermCounts
    names: np.ndarray
    classes: np.ndarray
    groups: np.ndarray
    views: int


@dataclass
class Split:
    """`everything` has the training rows, whose `groups` are given, and then the dataset's `test` rows."""

    everything: TrainingSet
    training: TrainingSet
    groups: np.ndarray
    test: np.ndarray
    names: np.ndarray
    view_names: list[str]


class _TokenVectorizer(Vectorizer):
    """Takes documents that are already split into words. That learns nothing, so it is done once for all folds."""

    def prepare(self, documents: Any) -> Tokens | TermCounts:
        return documents


@lru_cache(maxsize=1)
def prepare(dataset: Dataset, paper: bool) -> Prepared:
    source, vectorizer = dataset.documents, _TokenVectorizer(Analyzer(paper=paper))
    documents: Any = source if isinstance(source, TermCounts) else vectorizer.analyzer.tokenize(source)
    views = vectorizer.fit_transform(documents)
    groups = join(len(source), copy_pairs(source, fingerprints(source), views[vectorizer.finest]))
    names, classes = np.unique(dataset.labels, return_inverse=True)
    return Prepared(documents, names, classes, groups, len(views))


@lru_cache(maxsize=1)
def split(dataset: Dataset, settings: Settings, seed: int, fold: int) -> Split:
    corpus, vectorizer = prepare(dataset, settings.paper), _TokenVectorizer(Analyzer(paper=settings.paper))
    held = assign_folds(corpus.classes, corpus.groups, FOLDS, seed) == fold
    train, test = np.flatnonzero(~held), np.flatnonzero(held)
    seen = vectorizer.fit_transform(_take(corpus.documents, train))
    unseen = vectorizer.transform(_take(corpus.documents, test))
    views = [sparse.vstack(parts, format="csr") for parts in zip(seen, unseen, strict=True)]
    classes, backend = corpus.classes[np.concatenate([train, test])], choose_backend(settings.backend)
    everything = TrainingSet(views, classes, len(corpus.names), backend, unit_length=True)
    _ = everything.distances  # now, so that the subset shares the work and no method is timed with it
    training = everything.subset(np.arange(len(train)))
    everything.sizes = training.sizes  # class weights and ties must not know the test rows' labels
    return Split(everything, training, corpus.groups[train], test, corpus.names, vectorizer.names)


def forget() -> None:
    prepare.cache_clear()
    split.cache_clear()


def _take(documents: Tokens | TermCounts, rows: np.ndarray) -> Any:
    """`rows` ascend."""
    if isinstance(documents, TermCounts):
        return documents[rows]
    return replace(
        documents,
        texts=[documents.texts[row] for row in rows],
        normalized=[documents.normalized[row] for row in rows],
        ids=documents.ids[np.isin(documents.rows, rows)],
        offsets=np.concatenate([[0], np.cumsum(np.diff(documents.offsets)[rows])]),
    )
