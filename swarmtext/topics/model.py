"""Fitted topics, and how they are stored. Loading them and assigning need neither scikit-learn nor Numba."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.backends.cpu.threads import even_blocks
from swarmtext.files import schema
from swarmtext.files.labels import label_key
from swarmtext.files.model_file import write_model
from swarmtext.files.schema import ArrayOf, ListOf, OneOf, Struct, require, sparse_matrix
from swarmtext.text.documents import NO_TEXT, Documents, TermCounts
from swarmtext.text.encoder import Encoder
from swarmtext.text.han import han_counts
from swarmtext.text.schema import ANALYZER, ENCODER, WEIGHTING
from swarmtext.text.weighting import TfIdf
from swarmtext.text.words import Analyzer
from swarmtext.topics.baseline import BASELINE, Baseline
from swarmtext.topics.closeness import OTHER_KEY, Closeness
from swarmtext.topics.spelling import BUCKETS, spelling_scores

NO_TERM, NO_TOPIC = "has none of the topics' words", "fits no topic"
_SIZE_AT_ONCE = 2_000_000  # characters or counts
_LEAST_SIZE = 120  # what a document costs however short it is
OnBatch = Callable[[np.ndarray, TermCounts, list[str]], None]  # gets a batch's rows, term counts and spellings


class Fit(IntEnum):
    """How a document fits its cluster."""

    GOOD = 0
    FAR = 1
    TERMLESS = 2
    TIED = 3  # it has no term, nor a known spelling, and so gets the first cluster
    NO_TEXT = 4


_REASONS = "", NO_TOPIC, NO_TERM, NO_TERM, NO_TEXT


@dataclass(frozen=True)
class Assigner:
    """A small vocabulary, and a linear rule that gives any document its cluster."""

    analyzer: Analyzer
    weighting: TfIdf
    encoder: Encoder | None
    takes_counts: bool
    terms: list[str]
    idf: np.ndarray  # (terms,)
    weights: np.ndarray  # (terms + the encoder's dimensions, k)
    bias: np.ndarray  # (k,)
    spelling: np.ndarray | None  # (buckets, k); an encoder needs no such fallback
    closeness: Closeness | None  # format 1 had none
    spelling_always: bool = False  # for a corpus so small that a quarter of its terms cannot tell its clusters apart

    def assign(
        self, documents: Documents, backend: Backend, on_batch: OnBatch | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each document's cluster and `Fit`."""
        documents.check_kind(self.takes_counts)
        clusters, fits = np.full(len(documents), -1), np.full(len(documents), Fit.NO_TEXT)
        filled = np.flatnonzero(documents.has_text())
        if not len(filled):
            return clusters, fits
        for block in _blocks(documents.sizes()[filled]):
            rows = filled[block]
            batch = documents.take(rows).analyzed(self.analyzer)
            counts, words, encoded = count_terms(batch, self.analyzer, self.encoder, backend)
            clusters[rows], fits[rows] = self.assign_counted(batch, counts, encoded, backend)
            if on_batch:
                on_batch(rows, counts, words)
        return clusters, fits

    def assign_counted(
        self, documents: Documents, counts: TermCounts, encoded: np.ndarray | None, backend: Backend
    ) -> tuple[np.ndarray, np.ndarray]:
        """`assign`, given what `count_terms` returns for documents that all have a text."""
        rows = self.weighting.weigh(self._aligned(counts), self.idf)
        scores = backend.linear_scores(rows, self.weights[: len(self.terms)]) + self.bias
        termless = rows.getnnz(axis=1) == 0
        cosines = self.closeness(counts, encoded, backend) if self.closeness else np.zeros_like(scores)
        if encoded is not None:
            scores += encoded @ self.weights[len(self.terms) :]
        spelt = np.flatnonzero(termless | self.spelling_always)
        if self.spelling is not None and len(spelt):
            scores[termless] = cosines[termless]
            scores[spelt] += spelling_scores(documents.take(spelt), self.spelling)
        clusters = scores.argmax(axis=1)
        is_far = cosines.max(axis=1) < self.closeness.least[clusters] if self.closeness else termless
        kinds = [termless & ~scores.any(axis=1), termless & is_far, is_far]
        return clusters, np.select(kinds, [Fit.TIED, Fit.TERMLESS, Fit.FAR], Fit.GOOD)

    def with_clusters(self, kept: np.ndarray) -> Self:
        spelling = None if self.spelling is None else self.spelling.take(kept, axis=1)
        rule = replace(self, weights=self.weights.take(kept, axis=1), bias=self.bias[kept], spelling=spelling)
        return replace(rule, closeness=self.closeness and self.closeness.with_clusters(kept))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def _aligned(self, counts: TermCounts) -> sparse.csr_matrix:
        columns = np.array([self._columns.get(term, -1) for term in counts.terms], np.int32)
        known, shape = counts.matrix[:, columns >= 0], (len(counts), len(self.terms))
        rows = sparse.csr_matrix((known.data, columns[columns >= 0][known.indices], known.indptr), shape)
        rows.sum_duplicates()  # this also sorts, so a row adds up in one order whatever batch it is in
        rows.eliminate_zeros()
        return rows


def _blocks(sizes: np.ndarray) -> list[slice]:
    return even_blocks(np.maximum(sizes, _LEAST_SIZE), _SIZE_AT_ONCE)


def count_terms(
    documents: Documents, analyzer: Analyzer, encoder: Encoder | None, backend: Backend
) -> tuple[TermCounts, list[str], np.ndarray | None]:
    """The counts of words and then of Chinese characters, each word's usual spelling, and any encoder's vectors."""
    documents = documents.analyzed(analyzer)
    counts, words = documents.term_counts()
    if not documents.are_counts and (han := TermCounts(*han_counts(documents.tokens.normalized))).terms:
        counts = TermCounts(sparse.hstack([counts.matrix, han.matrix], "csr"), [*counts.terms, *han.terms])
    return counts, words, encoder.transform(documents, backend) if encoder else None


@dataclass(frozen=True)
class Assignment:
    cluster: np.ndarray  # -1 for a document with no text
    name: list[str]
    review: list[str]

    @property
    def counted(self) -> np.ndarray:
        """`cluster`, with -1 for the documents that need review: they do not count in their topic."""
        return np.where(np.fromiter(map(bool, self.review), bool, len(self.review)), -1, self.cluster)


@dataclass(frozen=True)
class Topics:
    kind: ClassVar[str] = "topics"
    assigner: Assigner
    keywords: list[list[str]]
    class_shares: np.ndarray
    review_rate: float
    documents: int
    settings: dict[str, Any]
    given_names: list[str]  # "" for a topic that nobody has named
    sizes: np.ndarray  # without the documents that need review, unlike `class_shares`
    baseline: Baseline | None  # format 1 had none
    text_columns: list[str] = field(default_factory=list)  # these two say how `cluster` read its input
    label_column: str | None = None

    @property
    def analyzer(self) -> Analyzer:
        return self.assigner.analyzer

    @property
    def takes_counts(self) -> bool:
        return self.assigner.takes_counts

    @cached_property
    def names(self) -> list[str]:
        """Each topic's name, or else its number. Those that differ only as two labels of one class may are merged."""
        names = [name or str(number) for number, name in enumerate(self.given_names)]
        spellings = {label_key(name): name for name in names}
        return [spellings[label_key(name)] for name in names]

    def assign(self, documents: Documents, backend: Backend, on_batch: OnBatch | None = None) -> Assignment:
        """The first run's topics are the assigner's. Those added since take their documents by the baseline."""
        first, parts = len(self.assigner.bias), []
        if self.baseline is None or first == len(self.given_names) or not len(documents):
            return self.assignment(*self.assigner.assign(documents, backend, on_batch))

        def shifted(offset: int) -> OnBatch | None:
            return on_batch and (lambda rows, counts, words: on_batch(offset + rows, counts, words))

        for block in _blocks(documents.sizes()):
            batch = documents.take(range(block.start, block.stop)).analyzed(self.analyzer)
            clusters, fits = self.assigner.assign(batch, backend, shifted(block.start))
            added = self.baseline.likeliest(batch.keyed_counts(), first)
            parts.append((np.where(added < 0, clusters, added), np.where(added < 0, fits, Fit.GOOD)))
        return self.assignment(*map(np.concatenate, zip(*parts, strict=True)))

    def assignment(self, clusters: np.ndarray, fits: np.ndarray) -> Assignment:
        names, reasons = np.array([*self.names, ""], object), np.array(_REASONS, object)
        return Assignment(clusters, names[clusters].tolist(), reasons[fits].tolist())

    def save(self, path: str | Path, summary: dict[str, Any] | None = None) -> None:
        write_model(path, schema.dump(SCHEMA, self) | {"summary": summary})


SCHEMA = Struct(
    Topics,
    Topics.kind,
    assigner=Struct(
        Assigner,
        analyzer=ANALYZER,
        weighting=WEIGHTING,
        encoder=ENCODER,
        takes_counts=bool,
        terms=ListOf(str, "terms"),
        idf=ArrayOf("f", "terms"),
        weights=ArrayOf("f", "features", "k"),
        bias=ArrayOf("f", "k"),
        spelling=OneOf(ArrayOf("f", "buckets", "k"), None),
        closeness=OneOf(
            Struct(
                Closeness,
                keys=ArrayOf("i", "keys"),
                idf=ArrayOf("f", "keys"),
                centres=sparse_matrix("k", "keys"),
                meanings=OneOf(ArrayOf("f", "dimensions", "k"), None),
                offsets=ArrayOf("f", "k"),
                least=ArrayOf("f", "k"),
            ),
            None,
        ),
        spelling_always=bool,
    ),
    keywords=ListOf(ListOf(str), "topics"),
    class_shares=ArrayOf("f", "topics"),
    review_rate=float,
    documents=int,
    settings=dict,
    given_names=ListOf(str, "topics"),
    sizes=ArrayOf("i", "topics"),
    baseline=OneOf(BASELINE, None),
    text_columns=ListOf(str),
    label_column=str | None,
)


def load_topics(state: dict[str, Any]) -> Topics:
    """Also checks what the schema cannot say. An encoder's width is known only once it is loaded."""
    sizes = {"buckets": BUCKETS}
    topics: Topics = schema.load(SCHEMA, state, sizes)
    encoded = sizes["features"] - sizes["terms"]
    require(sizes["k"] > 0 and (encoded > 0 if topics.assigner.encoder else encoded == 0))
    if closeness := topics.assigner.closeness:
        require(sizes.get("dimensions", 0) == encoded and closeness.keys[-1] == OTHER_KEY)
    require(sizes["topics"] >= sizes["k"] if topics.baseline else sizes["topics"] == sizes["k"])
    return topics
