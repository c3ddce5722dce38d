"""The outer folds of a comparison. The vocabulary and its weights are fitted on each fold's training rows alone."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import sparse

from swarmtext.backends import choose_backend
from swarmtext.compare.cells import Dataset, Settings
from swarmtext.engine.routing.folds import deal, equal_pairs, join, near_identical_pairs
from swarmtext.engine.routing.problem import Rows
from swarmtext.engine.routing.tuning import FOLDS
from swarmtext.errors import InputError
from swarmtext.models.inputs import TermCounts
from swarmtext.text.ngrams import digests
from swarmtext.text.views import CharacterView, NgramView, WordView
from swarmtext.text.words import Analyzer, Tokens


@dataclass
class Prepared:
    """What does not depend on the fold. Identical and near-identical documents share a group."""

    documents: Tokens | TermCounts
    names: np.ndarray
    classes: np.ndarray
    groups: np.ndarray


@dataclass
class Split:
    """`everything` has the training rows, whose `groups` are given, and then the dataset's `test` rows."""

    everything: Rows
    training: Rows
    groups: np.ndarray
    test: np.ndarray
    names: np.ndarray


@lru_cache(maxsize=1)
def prepare(dataset: Dataset, paper: bool) -> Prepared:
    source = dataset.documents
    documents = source if isinstance(source, TermCounts) else Analyzer(paper=paper).tokenize(source)
    links = [near_identical_pairs(WordView().fit_transform(documents))]
    if isinstance(documents, Tokens):
        links.append(equal_pairs(digests(documents.normalized)))
    names, classes = np.unique(dataset.labels, return_inverse=True)
    return Prepared(documents, names, classes, join(len(classes), *links))


def views_for(documents: Tokens | TermCounts, paper: bool) -> list[NgramView]:
    return [WordView(paper)] if paper or isinstance(documents, TermCounts) else [WordView(), CharacterView()]


@lru_cache(maxsize=1)
def split(dataset: Dataset, settings: Settings, seed: int, fold: int) -> Split:
    corpus = prepare(dataset, settings.paper)
    held = deal(corpus.classes, corpus.groups, FOLDS, seed) == fold
    train, test = np.flatnonzero(~held), np.flatnonzero(held)
    seen, unseen = _take(corpus.documents, train), _take(corpus.documents, test)
    matrices = [
        sparse.vstack([view.fit_transform(seen), view.transform(unseen)], format="csr")
        for view in views_for(corpus.documents, settings.paper)
    ]
    if not matrices[0].shape[1]:
        raise InputError(f"A training fold of {dataset.name} has no words, once stop words are dropped.")
    classes, backend = corpus.classes[np.concatenate([train, test])], choose_backend(settings.backend)
    everything = Rows(matrices, classes, len(corpus.names), backend, unit_length=not settings.paper)
    _ = everything.distances  # now, so that the subset shares the work and no method is timed with it
    training = everything.subset(np.arange(len(train)))
    everything.sizes = training.sizes  # class weights and ties must not know the test rows' labels
    return Split(everything, training, corpus.groups[train], test, corpus.names)


def _take(documents: Tokens | TermCounts, rows: np.ndarray) -> Tokens | TermCounts:
    """`rows` ascend. Splitting into words learns nothing from the corpus, so it is done once for all folds."""
    if isinstance(documents, TermCounts):
        return documents[rows]
    return replace(
        documents,
        texts=[documents.texts[row] for row in rows],
        normalized=[documents.normalized[row] for row in rows],
        ids=documents.ids[np.isin(documents.rows, rows)],
        offsets=np.concatenate([[0], np.cumsum(np.diff(documents.offsets)[rows])]),
    )
