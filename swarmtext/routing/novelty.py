"""Tells texts that resemble the training texts from those that do not."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.routing.folds import stratified_sample

_REFERENCE_ROWS = 4000
_NEIGHBOURS = 5
# A text is unfamiliar below this share of the training texts, and always if it has no word in common with them.
_UNFAMILIAR_SHARE, _LEAST_SIMILARITY = 0.01, 1e-6
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class NoveltyDetector:
    reference: sparse.csc_matrix  # the words of a sample of the training rows
    least_similarity: float

    def is_unfamiliar(self, words: sparse.csr_matrix, backend: Backend) -> np.ndarray:
        return _similarity(words, self.reference, np.full(words.shape[0], -1), backend) < self.least_similarity


def fit_novelty(
    words: sparse.csr_matrix, classes: np.ndarray, copies: np.ndarray, backend: Backend
) -> tuple[NoveltyDetector, np.ndarray]:
    """Also says which training rows would be unfamiliar if they were new. Equal `copies` mark one text."""
    # A text's own copies would make it look familiar, and every new text strange.
    _, originals, original_of = np.unique(copies, return_index=True, return_inverse=True)
    words, chosen = words[originals], stratified_sample(classes[originals], _REFERENCE_ROWS, seed=0)
    reference, own_row = words[chosen].tocsc(), np.full(len(originals), -1)
    own_row[chosen] = np.arange(len(chosen))
    similarity = _similarity(words, reference, own_row, backend)
    least = max(float(np.quantile(similarity, _UNFAMILIAR_SHARE)), _LEAST_SIMILARITY)
    return NoveltyDetector(reference, least), similarity[original_of] < least


def _similarity(
    words: sparse.csr_matrix, reference: sparse.csc_matrix, own_row: np.ndarray, backend: Backend
) -> np.ndarray:
    """Each row's mean cosine with its nearest reference rows, leaving out its `own_row` among them."""
    count, totals = min(_NEIGHBOURS, reference.shape[0]), np.zeros(words.shape[0])
    for first in range(0, len(totals), _ROWS_AT_ONCE):
        block = slice(first, first + _ROWS_AT_ONCE)
        cosines = backend.to_host(backend.products(words[block], reference))
        rows = np.flatnonzero(own_row[block] >= 0)
        cosines[rows, own_row[block][rows]] = 0
        for _ in range(count):  # NumPy's partition is slow on rows that are mostly zeros
            nearest = np.arange(len(cosines)), cosines.argmax(axis=1)
            totals[block] += cosines[nearest]
            cosines[nearest] = -np.inf
    return totals / count
