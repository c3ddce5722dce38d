"""The bounded sample of distinct documents that topics are fitted on."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents, TermCounts
from swarmtext.topics.algebra import unit_length
from swarmtext.topics.choosing_k import MOST_CHOSEN
from swarmtext.topics.model import count_terms
from swarmtext.topics.settings import MOST_CLUSTERS, TopicSettings, check_k

MOST_SAMPLED = 10_000  # the neighbour graph is quadratic in them
# A text counts for all its copies if it has this many, and enough words to be more than "no comment".
_MANY_COPIES, _MESSAGE_WORDS, _MOST_REPEATED = 20, 3, 20
REDACTION = re.compile(r"\d*x{2,}[x\d]*|redacted", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    first_copies: np.ndarray  # for each document of the input, the row of its first exact copy; -1 if it has no text
    rows: np.ndarray  # of the input
    documents: Documents
    all_counts: TermCounts
    spellings: list[str]  # of its words
    counts: TermCounts  # without rare terms and redaction marks
    words: int  # how many of the terms are words; they come first
    idf: np.ndarray
    weights: sparse.csr_matrix
    encoded: np.ndarray | None
    fitted: np.ndarray  # the documents of the sample that have a vector of their own
    copies: np.ndarray  # what each of those counts for: 1, unless it is much repeated

    @property
    def is_all(self) -> bool:
        return len(self.rows) == np.count_nonzero(self.first_copies == np.arange(len(self.first_copies)))

    @property
    def word_weights(self) -> sparse.csr_matrix:
        return self.weights[:, : self.words]

    def balanced_weights(self) -> sparse.csr_matrix:
        """Of the fitted documents. Their words and their characters weigh the same, however long a text is."""
        weights = self.weights[self.fitted]
        if self.words == weights.shape[1]:
            return weights
        return unit_length(
            sparse.hstack([unit_length(weights[:, : self.words]), unit_length(weights[:, self.words :])])
        )


def draw_sample(documents: Documents, settings: TopicSettings) -> Sample:
    text, backend, largest_k = settings.text, settings.backend, min(settings.k or MOST_CHOSEN, MOST_CLUSTERS)
    size = memory_budget.sample_size(MOST_SAMPLED, len(documents), documents.sizes().sum(), largest_k, backend)
    firsts = first_copies(documents)
    distinct, copies = np.unique(firsts[firsts >= 0], return_counts=True)
    if not len(distinct):
        raise InputError("No document has any text, so there is nothing to cluster.")
    check_k(settings.k, len(distinct))
    # A text's chance grows with its copies. No seed changes the sample, and so none changes k.
    drawn = np.sort(np.argsort(np.random.default_rng(0).exponential(1 / copies))[:size])
    sampled = documents.take(distinct[drawn]).analyzed(text.analyzer)
    all_counts, words, encoded = count_terms(sampled, text.analyzer, text.encoder, backend)

    present = sparse.csr_matrix(all_counts.matrix != 0)
    common = np.flatnonzero(present.T @ copies[drawn] >= text.least_documents).tolist()
    kept = [term for term in common if term < len(words) and not REDACTION.fullmatch(words[term])]
    if not (word_count := len(kept)):
        raise InputError(
            "No term is left after filtering: every word is a stop word, a number, or found in only one document."
        )
    if settings.method != "mad":
        kept += [term for term in common if term >= len(words)]
    counts = TermCounts(all_counts.matrix[:, kept], [all_counts.terms[term] for term in kept])
    idf = text.weighting.idf(present.getnnz(axis=0)[kept], len(drawn))
    weights = text.weighting.weigh(counts.matrix, idf)
    weights.eliminate_zeros()
    fitted, originals = distinct_rows(weights, encoded)
    check_k(settings.k, len(fitted), ", once stop words and rare terms are dropped,")
    memory_budget.check_topics(len(kept), largest_k)
    repeats = np.bincount(originals, copies[drawn])[fitted]
    is_message = weights[fitted][:, :word_count].getnnz(axis=1) >= _MESSAGE_WORDS
    counted = _counted_copies(repeats * is_message, len(drawn) / len(distinct))
    return Sample(
        firsts, distinct[drawn], sampled, all_counts, words, counts, word_count, idf, weights, encoded, fitted, counted
    )


def first_copies(documents: Documents) -> np.ndarray:
    """For each document, the row of its first exact copy; -1 if it has no text."""
    seen: dict[object, int] = {}
    firsts = np.fromiter((seen.setdefault(key, row) for row, key in enumerate(documents.identities())), np.intp)
    return np.where(documents.has_text(), firsts, -1)


def is_terse(words: np.ndarray) -> np.ndarray:
    """Which documents with these numbers of words are as short as "no comment", in a corpus of longer ones."""
    return (words < _MESSAGE_WORDS) & (2 * words <= np.median(words))


def _counted_copies(copies: np.ndarray, sampled_share: float) -> np.ndarray:
    """In a sample, a single text stands for several, and so copies count for less."""
    counted, most = np.ones(len(copies), np.float32), np.argsort(-copies, kind="stable")[:_MOST_REPEATED]
    most = most[copies[most] >= _MANY_COPIES]
    counted[most] = np.maximum(copies[most] * sampled_share, 1)
    return counted


def distinct_rows(weights: sparse.csr_matrix, encoded: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """One row for each vector other than zero, and for every row the first that equals it.

    Copies would be each other's only neighbours.
    """
    rng = np.random.default_rng(0)
    keys = weights @ (1 + rng.random(weights.shape[1]))
    if encoded is not None:
        keys += (encoded * rng.random(encoded.shape[1])).sum(axis=1)
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(firsts[keys[firsts] != 0]), firsts[kinds]
