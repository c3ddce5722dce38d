"""Sparse times sparse with a dense result."""

import numba
import numpy as np
from scipy import sparse

from swarmtext.backends.cpu.threads import in_threads

# A term in more than one document of this many is cheaper to add as a dense vector than entry by entry.
_DENSE_FROM = 12
_ROWS_A_TASK = 256


@numba.njit(nogil=True, cache=True)
def _fill(
    starts: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    term_starts: np.ndarray,
    documents: np.ndarray,
    term_weights: np.ndarray,
    slots: np.ndarray,
    dense: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(out.shape[0]):
        target = out[row]
        for entry in range(starts[row], starts[row + 1]):
            term, weight = terms[entry], weights[entry]
            if slots[term] >= 0:
                source = dense[slots[term]]
                for column in range(target.size):
                    target[column] += weight * source[column]
            else:
                # Unsigned indices spare Numba's check for negative ones.
                for at in range(np.uint64(term_starts[term]), np.uint64(term_starts[term + 1])):
                    target[np.uint32(documents[at])] += weight * term_weights[at]


def sparse_products(left: sparse.csr_matrix, by_term: sparse.csr_matrix) -> np.ndarray:
    """`left @ by_term`. It adds in SciPy's order, so a row gets the same result in a small batch and a large one."""
    rows, columns = left.shape[0], by_term.shape[1]
    common = np.flatnonzero(np.diff(by_term.indptr) * _DENSE_FROM > columns)
    slots = np.full(by_term.shape[0], -1, np.int32)
    slots[common] = np.arange(len(common))
    right = by_term.indptr, by_term.indices, by_term.data, slots, by_term[common].toarray()
    out = np.zeros((rows, columns), np.float32)

    def fill(first: int) -> None:
        _fill(left.indptr[first:], left.indices, left.data, *right, out[first : first + _ROWS_A_TASK])

    in_threads(fill, range(0, rows, _ROWS_A_TASK))
    return out
