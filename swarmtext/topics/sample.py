"""The bounded sample of distinct documents that topics are fitted on."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents, TermCounts
from swarmtext.topics.consensus import CANDIDATE_KS
from swarmtext.topics.model import count_terms
from swarmtext.topics.settings import MOST_CLUSTERS, TopicSettings, check_k

MOST_SAMPLED = 10_000  # the neighbour graph is quadratic in them
REDACTION = re.compile(r"\d*x{2,}[x\d]*|redacted", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    first_copies: np.ndarray  # for each document of the input, the row of its first exact copy; -1 if it has no text
    rows: np.ndarray  # of the input
    documents: Documents
    counts: TermCounts  # without rare terms and redaction marks
    words: list[str]  # each term's usual spelling
    idf: np.ndarray
    weights: sparse.csr_matrix
    encoded: np.ndarray | None
    fitted: np.ndarray  # the documents of the sample that have a vector of their own


def draw_sample(documents: Documents, settings: TopicSettings) -> Sample:
    text, backend, largest_k = settings.text, settings.backend, min(settings.k or max(CANDIDATE_KS), MOST_CLUSTERS)
    size = memory_budget.sample_size(MOST_SAMPLED, len(documents), documents.sizes().sum(), largest_k, backend)
    seen: dict[object, int] = {}
    firsts = np.fromiter((seen.setdefault(key, row) for row, key in enumerate(documents.identities())), np.intp)
    firsts[~documents.has_text()] = -1
    distinct, copies = np.unique(firsts[firsts >= 0], return_counts=True)
    if not len(distinct):
        raise InputError("No document has any text, so there is nothing to cluster.")
    check_k(settings.k, len(distinct))
    drawn = np.sort(np.random.default_rng(settings.swarm.seed).permutation(len(distinct))[:size])
    sampled = documents.take(distinct[drawn]).analyzed(text.analyzer)
    counts, words, encoded = count_terms(sampled, text.analyzer, text.encoder, backend)

    present = sparse.csr_matrix(counts.matrix != 0)
    common = np.flatnonzero(present.T @ copies[drawn] >= text.least_documents).tolist()
    kept = [term for term in common if not REDACTION.fullmatch(words[term])]
    if not kept:
        raise InputError(
            "No term is left after filtering: every word is a stop word, a number, or found in only one document."
        )
    counts = TermCounts(counts.matrix[:, kept], [counts.terms[term] for term in kept])
    idf = text.weighting.idf(present.getnnz(axis=0)[kept], len(drawn))
    weights = text.weighting.weigh(counts.matrix, idf)
    weights.eliminate_zeros()
    fitted = distinct_rows(weights, encoded)
    check_k(settings.k, len(fitted), ", once stop words and rare terms are dropped,")
    memory_budget.check_topics(len(kept), largest_k)
    words = [words[term] for term in kept]
    return Sample(firsts, distinct[drawn], sampled, counts, words, idf, weights, encoded, fitted)


def distinct_rows(weights: sparse.csr_matrix, encoded: np.ndarray | None = None) -> np.ndarray:
    """One row for each vector other than zero. Copies would be each other's only neighbours."""
    rng = np.random.default_rng(0)
    keys = weights @ (1 + rng.random(weights.shape[1]))
    if encoded is not None:
        keys += (encoded * rng.random(encoded.shape[1])).sum(axis=1)
    firsts = np.unique(keys, return_index=True)[1]
    return np.sort(firsts[keys[firsts] != 0])
