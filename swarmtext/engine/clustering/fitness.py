"""Fitness functions of term masks. Each scores a whole population by reductions over a sparse matrix."""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend
from swarmtext.engine.clustering.algebra import column_sums, entry_rows, one_hot, with_data

# MAD works on blocks of entries. A small population's stay in a CPU's cache, and a large one's fill a GPU.
BLOCK_ENTRIES, LARGE_POPULATION, LARGE_BLOCK_CELLS = 4096, 512, 2**26
LEAST_ENERGY = 1e-3  # a document with no selected term scores 0


class MeanAbsoluteDifference:
    """MAD, eqs. 3 and 4: how far a document's selected weights lie from their mean, averaged over the documents."""

    def __init__(self, weights: sparse.csr_matrix, backend: Backend) -> None:
        weights = sparse.csr_matrix(weights, dtype=np.float32, copy=True)
        weights.eliminate_zeros()
        self.xp = backend.xp
        self.weights = backend.to_device(weights)
        self.present = backend.to_device(with_data(weights, np.ones_like(weights.data)))
        self.rows = backend.to_device(entry_rows(weights))

    def __call__(self, masks: Array) -> Array:
        xp = self.xp
        selected = xp.ascontiguousarray(masks.T, dtype=xp.float32)
        shares = 1 / xp.maximum(self.present @ selected, 1)
        means = (self.weights @ selected) * shares
        total = xp.zeros(len(masks))
        step = BLOCK_ENTRIES if len(masks) < LARGE_POPULATION else LARGE_BLOCK_CELLS // len(masks)
        for first in range(0, len(self.rows), step):
            block = slice(first, first + step)
            rows = self.rows[block]
            differences = xp.abs(self.weights.data[block, None] - means[rows])
            differences *= shares[rows]
            differences *= selected[self.weights.indices[block]]
            total += differences.sum(axis=0, dtype=xp.float64)
        return total / self.weights.shape[0]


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
        self.xp = backend.xp
        self.contrast = backend.to_device(with_data(weights, (weights.data * (others - overall)).astype(np.float32)))
        self.energy = backend.to_device(with_data(weights, weights.data**2))

    def __call__(self, masks: Array) -> Array:
        selected = self.xp.ascontiguousarray(masks.T, dtype=self.xp.float32)
        scores = self.contrast @ selected
        scores /= self.energy @ selected + LEAST_ENERGY
        return scores.mean(axis=0)
