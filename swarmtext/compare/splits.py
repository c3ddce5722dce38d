"""The outer folds of a comparison. The vocabulary and its weights are fitted on each fold's training rows alone."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from swarmtext.backends import choose_backend
from swarmtext.compare.cells import Dataset, StudySettings
from swarmtext.routing.folds import assign_folds, connected_groups, copy_pairs
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.tuning import FOLDS
from swarmtext.text.documents import Documents
from swarmtext.text.settings import TEXT_PRESETS
from swarmtext.text.views import fit_views


@dataclass
class Prepared:
    """What does not depend on the fold. Copies of a document share a group."""

    documents: Documents  # split into words, which learns nothing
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


@lru_cache(maxsize=1)
def prepare(dataset: Dataset, preset: str) -> Prepared:
    documents = dataset.documents.analyzed(TEXT_PRESETS[preset].analyzer)
    vectorizer, views, _ = fit_views(documents, TEXT_PRESETS[preset], choose_backend("cpu"))
    groups = connected_groups(len(documents), copy_pairs(documents, documents.fingerprints(), views[vectorizer.finest]))
    names, classes = np.unique(dataset.labels, return_inverse=True)
    return Prepared(documents, names, classes, groups, len(views))


@lru_cache(maxsize=1)
def split(dataset: Dataset, settings: StudySettings, seed: int, fold: int) -> Split:
    corpus, backend = prepare(dataset, settings.preset), choose_backend(settings.backend)
    held = assign_folds(corpus.classes, corpus.groups, FOLDS, seed) == fold
    train, test = np.flatnonzero(~held), np.flatnonzero(held)
    vectorizer, seen, _ = fit_views(corpus.documents.take(train), TEXT_PRESETS[settings.preset], backend)
    unseen = vectorizer.transform(corpus.documents.take(test), backend)
    views = [sparse.vstack(parts, format="csr") for parts in zip(seen, unseen, strict=True)]
    # Class weights and ties must not know the test rows' labels, and no method is timed with the distances.
    sizes = np.bincount(corpus.classes[train], minlength=len(corpus.names))
    everything = TrainingSet(views, corpus.classes[np.concatenate([train, test])], sizes, backend).with_distances()
    training = everything.subset(np.arange(len(train)))
    return Split(everything, training, corpus.groups[train], test, corpus.names, vectorizer.names)


def forget() -> None:
    prepare.cache_clear()
    split.cache_clear()
