"""Fitness functions of term masks. Each scores a whole population by reductions over a sparse matrix."""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend

BLOCK_CELLS = 2**24  # entries times masks held at once


def with_data(matrix: sparse.csr_matrix, data: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((data, matrix.indices, matrix.indptr), shape=matrix.shape)


class MeanAbsoluteDifference:
    """MAD, eqs. 3 and 4: how far a document's selected weights lie from their mean, averaged over the documents."""

    def __init__(self, weights: sparse.csr_matrix, backend: Backend) -> None:
        weights = sparse.csr_matrix(weights, dtype=np.float32, copy=True)
        weights.eliminate_zeros()
        self.xp = backend.xp
        self.weights = backend.to_device(weights)
        self.present = backend.to_device(with_data(weights, np.ones_like(weights.data)))
        self.rows = backend.to_device(np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr)))

    def __call__(self, masks: Array) -> Array:
        xp = self.xp
        selected = xp.ascontiguousarray(masks.T, dtype=xp.float32)
        shares = 1 / xp.maximum(self.present @ selected, 1)
        means = (self.weights @ selected) * shares
        total = xp.zeros(len(masks))
        step = max(1, BLOCK_CELLS // len(masks))
        for first in range(0, len(self.rows), step):
            block = slice(first, first + step)
            rows = self.rows[block]
            differences = xp.abs(self.weights.data[block, None] - means[rows])
            differences *= shares[rows]
            differences *= selected[self.weights.indices[block]]
            total += differences.sum(axis=0, dtype=xp.float64)
        return total / self.weights.shape[0]
