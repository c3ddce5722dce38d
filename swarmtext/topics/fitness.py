"""Fitness functions of term masks. Each scores a whole population by reductions over a sparse matrix."""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend
from swarmtext.topics.algebra import column_sums, entry_rows, one_hot, with_data

LEAST_ENERGY = 1e-3  # a document with no selected term scores 0


class MeanAbsoluteDifference:
    """MAD, eqs. 3 and 4: how far a document's selected weights lie from their mean, averaged over the documents."""

    def __init__(self, weights: sparse.csr_matrix, backend: Backend) -> None:
        weights = sparse.csr_matrix(weights, dtype=np.float32, copy=True)
        weights.eliminate_zeros()
        self.backend, self.weights = backend, backend.to_device(weights)

    def __call__(self, masks: Array) -> Array:
        return self.backend.masked_deviations(self.weights, masks).mean(axis=0, dtype=np.float64)


class ClusterContrast:
    """How much better a document's selected terms fit the rest of its cluster than the corpus, on average.

    With `x` a document, `c` the mean of its cluster without it and `m` the mean of all, the document scores
    `sum(x * (c - m)) / sum(x * x)` over the selected terms. Left out of `c`, its own rare words earn nothing.
    """

    def __init__(self, weights: sparse.csr_matrix, labels: np.ndarray, backend: Backend) -> None:
        sizes, clusters = np.bincount(labels), labels[entry_rows(weights)]
        totals = weights.T @ one_hot(labels, len(sizes))
        others = (totals[weights.indices, clusters] - weights.data) / np.maximum(sizes[clusters] - 1, 1)
        overall = column_sums(weights, weights.data)[weights.indices] / len(labels)
        self.backend = backend
        self.contrast = backend.to_device(with_data(weights, (weights.data * (others - overall)).astype(np.float32)))
        self.energy = backend.to_device(with_data(weights, (weights.data**2).astype(np.float32)))

    def __call__(self, masks: Array) -> Array:
        return self.backend.masked_ratios(self.contrast, self.energy, LEAST_ENERGY, masks).mean(axis=0)
