"""Views: ways to turn documents into vectors of at most unit length."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from swarmtext.text.counts import inverse_frequency, weigh
from swarmtext.text.documents import TermCounts
from swarmtext.text.ngrams import KeyedCounts, character_ngrams, content_stems, named_terms, word_ngrams
from swarmtext.text.words import Tokens

# The fruit fly paper cuts its vocabulary to the highest-weighted terms, but does not say to how many.
PAPER_VOCABULARY = 5000
# In UTF-8 this is 40 Chinese characters or some 20 English words: a subject line or a first sentence.
OPENING_BYTES = 120


class NgramView:
    """TF-IDF over n-grams.

    N-grams that training never saw have no column, but they count towards a document's length. A new document then
    stands as far from the training rows as a held-out row did in cross-validation, and a strange one stands further.
    """

    name: ClassVar[str]

    def __init__(self, paper: bool = False) -> None:
        self.paper = paper

    def count(self, documents: Any) -> KeyedCounts:
        raise NotImplementedError

    def fit_transform(self, documents: Tokens | TermCounts) -> sparse.csr_matrix:
        counts, keys = self.count(documents)
        frequency = np.bincount(counts.indices, minlength=len(keys))
        idf = inverse_frequency(frequency, len(documents), self.paper)
        kept = np.flatnonzero(frequency)
        if self.paper:
            totals = np.asarray(weigh(counts, idf, True).sum(axis=0)).ravel()[kept]
            kept = np.sort(kept[np.argsort(-totals, kind="stable")[:PAPER_VOCABULARY]])
        self.keys, self.idf = keys[kept], idf[kept]
        self.unseen_idf = 0.0 if self.paper else float(inverse_frequency(np.array(1), len(documents)))
        return weigh(counts if len(kept) == len(keys) else counts[:, kept], self.idf, self.paper)

    def transform(self, documents: Tokens | TermCounts) -> sparse.csr_matrix:
        counts, keys = self.count(documents)
        columns = self.columns(keys)
        known = columns >= 0
        idf = np.full(len(keys), self.unseen_idf, np.float32)
        idf[known] = self.idf[columns[known]]
        rows = weigh(counts, idf, self.paper)
        rows.data *= known[rows.indices]
        rows.eliminate_zeros()
        return sparse.csr_matrix((rows.data, columns[rows.indices], rows.indptr), (len(documents), len(self.keys)))

    def columns(self, keys: np.ndarray) -> np.ndarray:
        """The column of each key, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        places = np.searchsorted(self.keys, keys)
        return np.where(self.keys.take(places, mode="clip") == keys, places, -1)

    def state(self) -> dict[str, Any]:
        return {"name": self.name, **vars(self)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        view = cls(state["paper"])
        view.keys, view.idf, view.unseen_idf = state["keys"], state["idf"], state["unseen_idf"]
        return view


class WordView(NgramView):
    name = "words"

    def count(self, documents: Tokens | TermCounts) -> KeyedCounts:
        return named_terms(documents) if isinstance(documents, TermCounts) else content_stems(documents)


class CharacterView(NgramView):
    name = "characters"

    def count(self, documents: Tokens) -> KeyedCounts:
        return character_ngrams(documents.normalized)


class PhraseView(NgramView):
    name = "phrases"

    def count(self, documents: Tokens) -> KeyedCounts:
        return word_ngrams(documents)


class OpeningView(NgramView):
    """The start of a long text, where people say what it is about."""

    name = "opening"

    def count(self, documents: Tokens) -> KeyedCounts:
        openings = (text[:OPENING_BYTES].encode()[:OPENING_BYTES] for text in documents.normalized)
        return character_ngrams([opening.decode(errors="ignore").rstrip() for opening in openings])
