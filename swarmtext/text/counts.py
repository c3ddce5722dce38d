"""Counts of named terms, and TF-IDF weights."""

import numpy as np
from scipy import sparse

from swarmtext.text.documents import TermCounts
from swarmtext.text.words import Tokens


def count_stems(tokens: Tokens) -> tuple[TermCounts, list[str]]:
    """Counts of the content words' stems, in sorted order, and the commonest spelling of each stem."""
    uses = np.bincount(tokens.ids, minlength=len(tokens.words))
    content = np.flatnonzero(tokens.is_content)
    spelling = {tokens.stems[word]: tokens.words[word] for word in content[np.argsort(uses[content], kind="stable")]}
    terms = sorted(spelling)
    column = {term: position for position, term in enumerate(terms)}
    columns = np.full(len(tokens.words), -1, np.int32)
    columns[content] = [column[tokens.stems[word]] for word in content]
    columns = columns[tokens.ids]
    kept = columns >= 0
    entries = np.ones(kept.sum(), np.float32), (tokens.rows[kept], columns[kept])
    matrix = sparse.csr_matrix(entries, shape=(len(tokens), len(terms)))
    return TermCounts(matrix, terms), [spelling[term] for term in terms]


def inverse_frequency(frequency: np.ndarray, documents: int, paper: bool = False) -> np.ndarray:
    """The papers' log(n / df), or else a smoothed form that leaves no term at zero."""
    weights = np.log(documents / np.maximum(frequency, 1)) if paper else np.log((1 + documents) / (1 + frequency)) + 1
    return np.asarray(weights, np.float32)


def weigh(counts: sparse.csr_matrix, idf: np.ndarray, paper: bool = False) -> sparse.csr_matrix:
    """TF-IDF rows of unit length. Outside the papers' pipelines, counts above one grow by their logarithm."""
    weighted = sparse.csr_matrix(counts, dtype=np.float32, copy=True)
    if not paper:
        repeated = weighted.data > 1
        weighted.data[repeated] = 1 + np.log(weighted.data[repeated])
    weighted.data *= idf[weighted.indices]
    lengths = np.sqrt(squared_lengths(weighted))
    weighted.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(weighted.indptr))
    return weighted


def squared_lengths(rows: sparse.csr_matrix | np.ndarray) -> np.ndarray:
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", rows, rows)
    return rows.power(2) @ np.ones(rows.shape[1], rows.dtype)
