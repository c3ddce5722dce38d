"""The bounded sample of distinct documents that topics are fitted on."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from swarmtext.errors import InputError
from swarmtext.estimators.swarm_settings import check_k
from swarmtext.text.counts import inverse_frequency, weigh
from swarmtext.text.documents import Documents, TermCounts, has_text, take
from swarmtext.text.vectorizer import fingerprints
from swarmtext.text.words import Analyzer
from swarmtext.topics.model import read_terms
from swarmtext.topics.pipeline import SAMPLE, distinct_rows

LEAST_DOCUMENTS = 2  # that a term must be found in, outside the paper preset
REDACTION = re.compile(r"\d*x{2,}[x\d]*|redacted", re.IGNORECASE)


@dataclass
class Sample:
    rows: np.ndarray  # of the input
    documents: Documents
    counts: TermCounts  # without rare terms and redaction marks
    words: list[str]  # each term's usual spelling
    idf: np.ndarray
    weights: sparse.csr_matrix
    encoded: np.ndarray | None
    fitted: np.ndarray  # the documents of the sample that have a vector of their own


def first_copies(documents: Documents) -> np.ndarray:
    """For each document, the row of the first one like it; -1 for one with no text."""
    keys = fingerprints(documents).tolist() if isinstance(documents, TermCounts) else documents
    seen: dict[object, int] = {}
    firsts = np.fromiter((seen.setdefault(key, row) for row, key in enumerate(keys)), np.intp, len(documents))
    return np.where(has_text(documents), firsts, -1)


def draw_sample(
    documents: Documents,
    firsts: np.ndarray,
    k: int | None,
    analyzer: Analyzer,
    encoder: str | None,
    backend: str,
    seed: int,
    size: int = SAMPLE,
) -> Sample:
    distinct, copies = np.unique(firsts[firsts >= 0], return_counts=True)
    if not len(distinct):
        raise InputError("No document has any text, so there is nothing to cluster.")
    check_k(k, len(distinct))
    drawn = np.sort(np.random.default_rng(seed).permutation(len(distinct))[:size])
    sampled = take(documents, distinct[drawn])
    counts, words, encoded = read_terms(sampled, analyzer, encoder, backend)

    present = sparse.csr_matrix(counts.matrix != 0)
    common = np.flatnonzero(present.T @ copies[drawn] >= (1 if analyzer.paper else LEAST_DOCUMENTS)).tolist()
    kept = [term for term in common if not REDACTION.fullmatch(words[term])]
    if not kept:
        raise InputError(
            "No term is left after filtering: every word is a stop word, a number, or found in only one document."
        )
    counts = TermCounts(counts.matrix[:, kept], [counts.terms[term] for term in kept])
    idf = inverse_frequency(present.getnnz(axis=0)[kept], len(drawn), analyzer.paper)
    weights = weigh(counts.matrix, idf, analyzer.paper)
    weights.eliminate_zeros()
    fitted = distinct_rows(weights, encoded)
    check_k(k, len(fitted), ", once stop words and rare terms are dropped,")
    return Sample(distinct[drawn], sampled, counts, [words[term] for term in kept], idf, weights, encoded, fitted)
