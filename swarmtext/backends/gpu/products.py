"""`left @ right.T` for matrices on the host, sent to the GPU a block at a time."""

import cupy as cp
import numpy as np
from cupyx import jit
from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.backends.gpu.jit import THREADS, rawkernel

_BLOCK_ROWS = 4096


@rawkernel()
def add_products(
    starts: Array, terms: Array, weights: Array, term_starts: Array, documents: Array, term_weights: Array, out: Array
) -> None:
    """A thread block per row of the result. Unlike cuSPARSE it adds in a fixed order, so it repeats to the bit."""
    row = cp.int32(jit.blockIdx.x)
    target = out[row]
    for entry in range(starts[row], starts[row + 1]):
        term = terms[entry]
        weight = weights[entry]
        for at in range(term_starts[term] + cp.int64(jit.threadIdx.x), term_starts[term + 1], THREADS):
            target[documents[at]] += weight * term_weights[at]
        jit.syncthreads()  # the next term may bring another thread to the same document


def sparse_products(left: Array, right: Array) -> Array:
    left = sparse.csr_matrix(left)
    by_term = sparse.csr_matrix(right.T, copy=True)
    by_term.sum_duplicates()  # two threads would otherwise add to one entry at once
    postings = _upload(by_term)
    out = cp.zeros((left.shape[0], right.shape[0]), cp.float32)
    for block in _blocks(left):
        target = out[block]
        add_products[len(target), THREADS](*_upload(left[block]), *postings, target)
    return out


def dense_products(left: np.ndarray, right: np.ndarray) -> Array:
    out = cp.empty((len(left), len(right)), cp.float32)
    for columns in _blocks(right):
        transposed = cp.asarray(right[columns], cp.float32).T
        for rows in _blocks(left):
            out[rows, columns] = cp.asarray(left[rows], cp.float32) @ transposed
    return out


def _upload(matrix: sparse.csr_matrix) -> tuple[Array, Array, Array]:
    return (
        cp.asarray(matrix.indptr, cp.int64),
        cp.asarray(matrix.indices, cp.int32),
        cp.asarray(matrix.data, cp.float32),
    )


def _blocks(matrix: Array) -> list[slice]:
    return [slice(first, first + _BLOCK_ROWS) for first in range(0, matrix.shape[0], _BLOCK_ROWS)]
