"""A fitted set of topics: a small vocabulary, and a linear rule that gives any document its cluster."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from swarmtext.backends import choose_backend
from swarmtext.backends.cpu.threads import even_blocks
from swarmtext.errors import InputError
from swarmtext.files.model_file import write_model
from swarmtext.text.counts import count_stems, weigh
from swarmtext.text.documents import Documents, TermCounts, has_text, take
from swarmtext.text.encoder import EncoderView
from swarmtext.text.words import Analyzer
from swarmtext.topics.spelling import spelling_scores

NO_TEXT, NO_TERM = "no text", "has none of the topics' words"
_SIZE_AT_ONCE = 2_000_000  # characters or counts
_LEAST_SIZE = 120  # what a document costs however short it is


@dataclass
class Assignment:
    cluster: np.ndarray  # -1 for a document with no text
    review: list[str]


@dataclass
class Topics:
    kind: ClassVar[str] = "topics"
    analyzer: Analyzer
    encoder: str | None
    takes_counts: bool
    terms: list[str]
    idf: np.ndarray  # (terms,)
    weights: np.ndarray  # (terms + the encoder's dimensions, k)
    bias: np.ndarray  # (k,)
    spelling: np.ndarray | None  # (buckets, k); an encoder needs no such fallback
    spelling_always: bool = False  # for a corpus so small that a quarter of its terms cannot tell its clusters apart
    keywords: list[list[str]] = field(default_factory=list)
    class_shares: np.ndarray = field(default_factory=lambda: np.zeros(0))
    review_rate: float = 0.0
    documents: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    text_columns: list[str] = field(default_factory=list)
    label_column: str | None = None
    backend: str = "cpu"  # where this copy's products and encoder run; not stored

    def assign(self, documents: Documents) -> Assignment:
        clusters, bare = self.place(documents)
        reasons = np.array(["", NO_TERM, NO_TEXT], object)
        return Assignment(clusters, reasons[np.where(clusters < 0, 2, bare)].tolist())

    def place(
        self, documents: Documents, progress: Callable[[int], None] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each document's cluster, and whether it has none of the terms. `progress` hears how many are done."""
        if isinstance(documents, TermCounts) != self.takes_counts:
            raise InputError(f"This model takes {'term counts (ARFF)' if self.takes_counts else 'texts'} only.")
        clusters, bare = np.full(len(documents), -1), np.zeros(len(documents), bool)
        filled = np.flatnonzero(has_text(documents))
        if not len(filled):
            return clusters, bare
        for block in even_blocks(np.maximum(sizes(documents)[filled], _LEAST_SIZE), _SIZE_AT_ONCE):
            rows = filled[block]
            batch = take(documents, rows)
            counts, _, encoded = read_terms(batch, self.analyzer, self.encoder, self.backend)
            clusters[rows], bare[rows] = self.place_counted(batch, counts, encoded)
            if progress:
                progress(block.stop)
        return clusters, bare

    def place_counted(
        self, documents: Documents, counts: TermCounts, encoded: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`place`, given what `read_terms` returns for documents that all have a text."""
        rows = weigh(self._aligned(counts), self.idf, self.analyzer.paper)
        scores = choose_backend(self.backend).linear_scores(rows, self.weights[: len(self.terms)]) + self.bias
        bare = rows.getnnz(axis=1) == 0
        if encoded is not None:
            scores += encoded @ self.weights[len(self.terms) :]
        spelt = np.flatnonzero(bare | self.spelling_always)
        if self.spelling is not None and len(spelt):
            scores[bare] = 0
            scores[spelt] += spelling_scores(take(documents, spelt), self.spelling, self.analyzer)
        return scores.argmax(axis=1), bare

    def keep_clusters(self, kept: np.ndarray) -> None:
        self.weights, self.bias = np.ascontiguousarray(self.weights[:, kept]), self.bias[kept]
        self.spelling = None if self.spelling is None else np.ascontiguousarray(self.spelling[:, kept])

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def _aligned(self, counts: TermCounts) -> sparse.csr_matrix:
        columns = np.array([self._columns.get(term, -1) for term in counts.terms], np.int32)
        known = counts.matrix[:, columns >= 0]
        rows = sparse.csr_matrix(
            (known.data, columns[columns >= 0][known.indices], known.indptr), (len(counts), len(self.terms))
        )
        rows.sum_duplicates()  # this also sorts, so a row adds up in one order whatever batch it is in
        rows.eliminate_zeros()
        return rows

    def state(self) -> dict[str, Any]:
        stored = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.name != "backend"}
        return stored | {"kind": self.kind, "analyzer": self.analyzer.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        stored = {name: value for name, value in state.items() if name not in ("kind", "analyzer")}
        return cls(Analyzer(**state["analyzer"]), **stored)

    def save(self, path: str | Path) -> None:
        write_model(path, self.state())


def sizes(documents: Documents) -> np.ndarray:
    """Each document's number of characters, or of counts."""
    if isinstance(documents, TermCounts):
        return np.diff(documents.matrix.indptr)
    return np.fromiter(map(len, documents), np.int64, len(documents))


def read_terms(
    documents: Documents, analyzer: Analyzer, encoder: str | None, backend: str
) -> tuple[TermCounts, list[str], np.ndarray | None]:
    """The documents' term counts, each term's usual spelling, and the encoder's vectors if there is one."""
    if isinstance(documents, TermCounts):
        if encoder:
            raise InputError("An encoder needs texts, and this input holds term counts.")
        return documents, documents.terms, None
    tokens = analyzer.tokenize(documents)
    return *count_stems(tokens), EncoderView(encoder, backend == "cpu").transform(tokens) if encoder else None
