"""The views that a router sees a document through."""

from typing import Any, Self

import numpy as np

from swarmtext.errors import InputError
from swarmtext.text.documents import Documents, TermCounts
from swarmtext.text.encoder import EncoderView
from swarmtext.text.ngrams import digests
from swarmtext.text.views import OPENING_BYTES, CharacterView, OpeningView, PhraseView, WordView
from swarmtext.text.words import Analyzer, Tokens, fold

_VIEWS: dict[str, Any] = {view.name: view for view in (WordView, CharacterView, PhraseView, OpeningView, EncoderView)}
# Bytes at a training's peak, as measured: for a character of text, and for an n-gram of a row, with all its copies.
_CHARACTER_BYTES, _ENTRY_BYTES = 16, 64
_MOST_ENTRIES_A_CHARACTER, _ENCODER_ENTRIES, _SAMPLE_ROWS = 10, 400, 300


class Vectorizer:
    """The first view is always the words. Term counts and the paper's pipeline have no other n-gram view."""

    def __init__(self, analyzer: Analyzer, encoder: EncoderView | None = None) -> None:
        self.analyzer = analyzer
        self.views: list[Any] = [encoder] if encoder else []
        self.takes_counts = False
        self.left_out: list[str] = []

    @property
    def names(self) -> list[str]:
        return [view.name for view in self.views]

    @property
    def finest(self) -> int:
        """The view that best tells whether two documents are spelt alike."""
        return self.names.index(CharacterView.name) if CharacterView.name in self.names else 0

    def prepare(self, documents: Documents) -> Tokens | TermCounts:
        if isinstance(documents, TermCounts) != self.takes_counts:
            raise InputError(f"This model takes {'term counts (ARFF)' if self.takes_counts else 'texts'} only.")
        return documents if isinstance(documents, TermCounts) else self.analyzer.tokenize(documents)

    def fit_transform(self, documents: Documents, memory: int | None = None) -> list[Any]:
        """Leaves out the finer n-gram views, and names them in `left_out`, if they need more bytes than `memory`."""
        self.takes_counts = isinstance(documents, TermCounts)
        if self.takes_counts and self.views:
            raise InputError("An encoder needs texts, and this input holds term counts.")
        room = len(_VIEWS) if memory is None else self._room(documents, memory)
        prepared = self.prepare(documents)
        ngram_views = self._ngram_views(prepared)
        self.views, self.left_out = ngram_views[:room] + self.views, [view.name for view in ngram_views[room:]]
        matrices = [view.fit_transform(prepared) for view in self.views]
        if not matrices[0].nnz:
            raise InputError("No term is left after filtering: the texts hold only stop words, numbers or punctuation.")
        return matrices

    def transform(self, prepared: Tokens | TermCounts) -> list[Any]:
        return [view.transform(prepared) for view in self.views]

    def _ngram_views(self, prepared: Tokens | TermCounts) -> list[Any]:
        if isinstance(prepared, TermCounts) or self.analyzer.paper:
            return [WordView(self.analyzer.paper)]
        long = np.median([len(text.encode()) for text in prepared.normalized]) > OPENING_BYTES
        return [WordView(), CharacterView(), OpeningView() if long else PhraseView()]

    def _room(self, documents: Documents, memory: int) -> int:
        """How many n-gram views fit, judged from a sample of the texts unless they are sure to."""
        if isinstance(documents, TermCounts):
            needs = np.array([_ENTRY_BYTES * documents.matrix.nnz])
        else:
            characters = sum(map(len, documents))
            fixed = _CHARACTER_BYTES * characters + _ENTRY_BYTES * _ENCODER_ENTRIES * len(documents) * len(self.views)
            if fixed + _ENTRY_BYTES * _MOST_ENTRIES_A_CHARACTER * characters <= memory:
                return len(_VIEWS)
            sample = documents[:: max(1, len(documents) // _SAMPLE_ROWS)]
            tokens = self.analyzer.tokenize(sample)
            entries = np.cumsum([view.count(tokens).matrix.nnz for view in self._ngram_views(tokens)])
            needs = fixed + _ENTRY_BYTES * entries * characters / max(1, sum(map(len, sample)))
        if needs[0] > memory:
            lacking = np.ceil((needs[0] - memory) / 2**20)
            raise InputError(
                f"Training on these {len(documents):,} rows needs about {lacking:,.0f} MiB more memory than is free. "
                "Use fewer rows or classes, or free some memory."
            )
        return int((needs <= memory).sum())

    def state(self) -> dict[str, Any]:
        views = [view.state() for view in self.views]
        return {"analyzer": self.analyzer.state(), "views": views, "takes_counts": self.takes_counts}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        vectorizer = cls(Analyzer(**state["analyzer"]))
        vectorizer.views = [_VIEWS[view["name"]].from_state(view) for view in state["views"]]
        vectorizer.takes_counts = state["takes_counts"]
        return vectorizer


def fingerprints(documents: Documents) -> np.ndarray:
    """A number for each document, equal for those that differ only in case, width or spacing."""
    if not isinstance(documents, TermCounts):
        return digests(map(fold, documents))
    matrix = documents.matrix
    entries = digests(documents.terms)[matrix.indices] * matrix.data.astype(np.float32).view(np.uint32)
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
    return np.diff(totals[matrix.indptr])
