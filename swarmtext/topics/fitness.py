"""How much each term tells about a document's topic, and the fitness of a whole population of term masks."""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend
from swarmtext.backends.cpu.threads import in_threads
from swarmtext.topics.algebra import column_sums, entry_rows, one_hot, with_data

BLOCK_ROWS = 1024
LEAST_ENERGY = 1e-3  # a document with no selected term scores 0


def neighbour_gains(weights: sparse.csr_matrix, smoothing: sparse.csr_matrix) -> np.ndarray:
    """How far each term's weight in a document agrees with its weight in the neighbours, beyond chance."""

    def agreement(first: int) -> np.ndarray:
        block = slice(first, first + BLOCK_ROWS)  # the neighbours' mean is far denser than a document
        shared = weights[block].multiply(smoothing[block] @ weights).tocsr()
        return column_sums(shared, shared.data)

    return _beyond_chance(weights, np.sum(in_threads(agreement, range(0, weights.shape[0], BLOCK_ROWS)), axis=0))


def cluster_gains(weights: sparse.csr_matrix, labels: np.ndarray) -> np.ndarray:
    """The same, with a document's cluster in place of its neighbours."""
    sizes = np.bincount(labels)
    totals = weights.T @ one_hot(labels, len(sizes))
    return _beyond_chance(weights, (totals**2 / np.maximum(sizes, 1)).sum(axis=1))


def _beyond_chance(weights: sparse.csr_matrix, agreement: np.ndarray) -> np.ndarray:
    energy = column_sums(weights, weights.data**2)
    chance = column_sums(weights, weights.data) ** 2 / weights.shape[0]
    return (agreement - chance) / np.maximum(energy + np.median(energy), 1e-12)  # the median holds rare terms back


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
