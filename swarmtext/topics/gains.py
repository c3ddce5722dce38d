"""How much each term tells about a document's topic."""

import numpy as np
from scipy import sparse

from swarmtext.backends.cpu.threads import in_threads
from swarmtext.topics.algebra import column_sums, one_hot

BLOCK_ROWS = 1024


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
