"""Views: the ways in which a router turns a document into vectors of at most unit length."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents
from swarmtext.text.encoder import Encoder
from swarmtext.text.ngrams import KeyedCounts, character_ngrams, key_places, word_ngrams
from swarmtext.text.settings import TextSettings
from swarmtext.text.weighting import TfIdf
from swarmtext.text.words import Analyzer

# In UTF-8 this is 40 Chinese characters or some 20 English words: a subject line or a first sentence.
OPENING_BYTES = 120
_SAMPLE_ROWS = 300


def _opening_ngrams(documents: Documents) -> KeyedCounts:
    openings = (text[:OPENING_BYTES].encode()[:OPENING_BYTES] for text in documents.tokens.normalized)
    return character_ngrams([opening.decode(errors="ignore").rstrip() for opening in openings])


# What each view counts. Model files store these names.
NGRAMS: dict[str, Callable[[Documents], KeyedCounts]] = {
    "words": lambda documents: documents.keyed_counts(),
    "characters": lambda documents: character_ngrams(documents.tokens.normalized),
    "phrases": lambda documents: word_ngrams(documents.tokens),
    "opening": _opening_ngrams,  # where the writer of a long text says what it is about
}


def choose_views(documents: Documents, settings: TextSettings) -> list[str]:
    """The words come first. If memory is short, the last views are left out."""
    if documents.are_counts or settings.words_only:
        return ["words"]
    are_long = np.median([len(text.encode()) for text in documents.tokens.normalized]) > OPENING_BYTES
    return ["words", "characters", "opening" if are_long else "phrases"]


@dataclass(frozen=True)
class NgramView:
    """TF-IDF over n-grams.

    N-grams that training never saw have no column, but they count towards a document's length. A new document then
    stands as far from the training rows as a held-out row did in cross-validation, and a strange one stands further.
    """

    name: str
    weighting: TfIdf
    keys: np.ndarray  # one for each column, ascending
    idf: np.ndarray
    unseen_idf: float

    def transform(self, documents: Documents, backend: Backend) -> sparse.csr_matrix:
        counts, keys = NGRAMS[self.name](documents)
        columns = key_places(self.keys, keys)
        known = columns >= 0
        idf = np.full(len(keys), self.unseen_idf, np.float32)
        idf[known] = self.idf[columns[known]]
        rows = self.weighting.weigh(counts, idf)
        rows.data *= known[rows.indices]
        rows.eliminate_zeros()
        return sparse.csr_matrix((rows.data, columns[rows.indices], rows.indptr), (len(documents), len(self.keys)))


@dataclass(frozen=True)
class Vectorizer:
    analyzer: Analyzer
    takes_counts: bool
    ngrams: list[NgramView]
    encoder: Encoder | None

    @property
    def names(self) -> list[str]:
        return [view.name for view in self.ngrams] + ["encoder"] * bool(self.encoder)

    @property
    def finest(self) -> int:
        """The view that best tells whether two documents are spelt alike."""
        return self.names.index("characters") if "characters" in self.names else 0

    def transform(self, documents: Documents, backend: Backend) -> list[Array]:
        documents = documents.analyzed(self.analyzer)
        return [view.transform(documents, backend) for view in (*self.ngrams, self.encoder) if view]


class Vectorized(NamedTuple):
    vectorizer: Vectorizer
    views: list[Array]  # the documents under each view
    left_out: list[str]


def fit_views(documents: Documents, settings: TextSettings, backend: Backend, most: int | None = None) -> Vectorized:
    """Keeps at most `most` n-gram views."""
    documents = documents.analyzed(settings.analyzer)
    names = choose_views(documents, settings)
    ngrams, matrices = zip(*(_fit_view(name, documents, settings) for name in names[:most]), strict=True)
    encoded = [settings.encoder.transform(documents, backend)] if settings.encoder else []
    if not matrices[0].nnz:
        raise InputError("No term is left after filtering: the texts hold only stop words, numbers or punctuation.")
    vectorizer = Vectorizer(settings.analyzer, documents.are_counts, list(ngrams), settings.encoder)
    return Vectorized(vectorizer, [*matrices, *encoded], names[len(ngrams) :])


def affordable_views(documents: Documents, settings: TextSettings, classes: int) -> int | None:
    """How many n-gram views a training has the memory for, judged from a sample."""
    size = int(documents.sizes().sum())

    def count_entries() -> list[float]:
        sample = documents.take(range(0, len(documents), max(1, len(documents) // _SAMPLE_ROWS)))
        sample, scale = sample.analyzed(settings.analyzer), size / max(1, sample.sizes().sum())
        return [scale * NGRAMS[name](sample).matrix.nnz for name in choose_views(sample, settings)]

    return memory_budget.ngram_views(len(documents), classes, size, bool(settings.encoder), count_entries)


def _fit_view(name: str, documents: Documents, settings: TextSettings) -> tuple[NgramView, sparse.csr_matrix]:
    (counts, keys), weighting = NGRAMS[name](documents), settings.weighting
    frequency = np.bincount(counts.indices, minlength=len(keys))
    idf, kept = weighting.idf(frequency, len(documents)), np.flatnonzero(frequency)
    unseen_idf = float(weighting.idf(np.array(1), len(documents)))
    if settings.most_terms:
        totals = np.asarray(weighting.weigh(counts, idf).sum(axis=0)).ravel()[kept]
        kept = np.sort(kept[np.argsort(-totals, kind="stable")[: settings.most_terms]])
        unseen_idf = 0.0  # the terms that were cut do not count towards a training row's length either
    view = NgramView(name, weighting, keys[kept], idf[kept], unseen_idf)
    return view, weighting.weigh(counts if len(kept) == len(keys) else counts[:, kept], view.idf)
