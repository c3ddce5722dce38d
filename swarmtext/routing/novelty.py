"""Tells texts that resemble the training texts from those that do not."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.routing.folds import sample

_REFERENCE_ROWS = 4000
_NEIGHBOURS = 5
# A text is unfamiliar below this share of the training texts, and always if it has no word in common with them.
_UNFAMILIAR_SHARE, _LEAST_CLOSENESS = 0.01, 1e-6
_ROWS_AT_ONCE = 2048


@dataclass
class NoveltyDetector:
    reference: sparse.csc_matrix  # the words of a sample of the training rows
    least: float

    @classmethod
    def fit(
        cls, words: sparse.csr_matrix, classes: np.ndarray, copies: np.ndarray, backend: Backend
    ) -> tuple[Self, np.ndarray]:
        """Also says which training rows would be unfamiliar if they were new. Equal `copies` mark one text."""
        # A text's own copies would make it look familiar, and every new text strange.
        _, originals, original_of = np.unique(copies, return_index=True, return_inverse=True)
        words, chosen = words[originals], sample(classes[originals], _REFERENCE_ROWS, seed=0)
        own_place = np.full(len(originals), -1)
        own_place[chosen] = np.arange(len(chosen))
        familiarity = cls(words[chosen].tocsc(), 0.0)
        closeness = familiarity._closeness(words, backend, own_place)
        familiarity.least = max(float(np.quantile(closeness, _UNFAMILIAR_SHARE)), _LEAST_CLOSENESS)
        return familiarity, closeness[original_of] < familiarity.least

    def is_unfamiliar(self, words: sparse.csr_matrix, backend: Backend) -> np.ndarray:
        return self._closeness(words, backend, np.full(words.shape[0], -1)) < self.least

    def _closeness(self, words: sparse.csr_matrix, backend: Backend, own_place: np.ndarray) -> np.ndarray:
        """Each row's mean cosine with its nearest reference rows, leaving out the one at `own_place`."""
        count, closeness = min(_NEIGHBOURS, self.reference.shape[0]), np.zeros(words.shape[0])
        for first in range(0, len(closeness), _ROWS_AT_ONCE):
            block = slice(first, first + _ROWS_AT_ONCE)
            cosines = backend.to_host(backend.products(words[block], self.reference))
            rows = np.flatnonzero(own_place[block] >= 0)
            cosines[rows, own_place[block][rows]] = 0
            # NumPy's partition is slow on rows that are mostly zeros, and `graph.largest` on a block laid out by rows.
            for _ in range(count):
                nearest = np.arange(len(cosines)), cosines.argmax(axis=1)
                closeness[block] += cosines[nearest]
                cosines[nearest] = -np.inf
        return closeness / count
