"""The squared distances between all rows of some views, and their RBF kernel."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.backends.cpu.smo import compiled
from swarmtext.backends.cpu.threads import in_threads, row_blocks

# BLAS multiplies a term that is in more than one row of this many faster than a walk through its entries does.
_DENSE_FROM = 7
_BAND, _TILE = 256, 32  # rows to a task, and to a side of the squares that are mirrored
_LOG2_E, _LN_2 = np.float32(1 / np.log(2)), np.float32(np.log(2))
_SERIES = tuple(np.float32(1 / factorial) for factorial in (5040, 720, 120, 24, 6, 2, 1))
_LEAST_EXPONENT = np.float32(-80)


class _Parts(NamedTuple):
    common: np.ndarray  # dense columns
    rare: sparse.csr_matrix


def _split(view: Array, weight: float) -> _Parts:
    scale = np.float32(weight**0.5)
    if not sparse.issparse(view):
        return _Parts(np.multiply(view, scale, dtype=np.float32), sparse.csr_matrix((len(view), 1), dtype=np.float32))
    view = sparse.csr_matrix(view, dtype=np.float32) * scale
    view.sum_duplicates()
    uses = np.bincount(view.indices, minlength=view.shape[1])
    is_common = uses * _DENSE_FROM > view.shape[0]
    return _Parts(view[:, is_common].toarray(), view[:, ~is_common & (uses > 1)])


@compiled
def _finish_band(
    starts: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    term_starts: np.ndarray,
    documents: np.ndarray,
    term_weights: np.ndarray,
    lengths: np.ndarray,
    first: int,
    last: int,
    out: np.ndarray,
) -> None:
    """Adds the rare terms to the products below the diagonal, turns those into distances, and mirrors them."""
    for row in range(first, last):
        target = out[row]
        for entry in range(starts[row], starts[row + 1]):
            # A term's documents ascend, and include this row. Unsigned indices spare the check for negative ones.
            at, weight = np.uint64(term_starts[terms[entry]]), weights[entry]
            while documents[at] != row:
                target[np.uint32(documents[at])] += weight * term_weights[at]
                at += np.uint64(1)
        for column in range(np.uint64(row)):
            target[column] = max(lengths[row] + lengths[column] - (target[column] + target[column]), np.float32(0))
        target[row] = 0
    for left in range(0, last, _TILE):
        for top in range(first, last, _TILE):
            for column in range(np.uint64(left), np.uint64(min(left + _TILE, last))):
                for below in range(max(np.uint64(top), column + np.uint64(1)), np.uint64(min(top + _TILE, last))):
                    out[column, below] = out[below, column]


def fill_distances(views: Sequence[Array], weights: Sequence[float], lengths: np.ndarray, out: np.ndarray) -> None:
    """As `Backend.fill_distances`. The bands are fixed, so the number of threads changes no bit."""
    parts = in_threads(lambda pair: _split(*pair), zip(views, weights, strict=True))
    common, rare = np.hstack([part.common for part in parts]), sparse.hstack([part.rare for part in parts], "csr")
    del parts
    by_term = rare.tocsc()
    entries = rare.indptr, rare.indices, rare.data, by_term.indptr, by_term.indices, by_term.data

    def fill(first: int) -> None:
        last = min(first + _BAND, len(out))
        np.matmul(common[first:last], common[:last].T, out=out[first:last, :last])
        _finish_band(*entries, lengths, first, last, out)

    in_threads(fill, reversed(range(0, len(out), _BAND)))  # the widest first, so that the threads end together


def fill_kernel(distances: np.ndarray, gammas: np.ndarray, out: np.ndarray, spread: Callable = in_threads) -> None:
    """As `Backend.fill_kernel`. A caller that has one thread to itself passes `map` as `spread`."""
    list(spread(lambda block: _fill_kernel_rows(distances, gammas, block.start, out[block]), row_blocks(len(out))))


@compiled
def _fill_kernel_rows(distances: np.ndarray, gammas: np.ndarray, first: int, out: np.ndarray) -> None:
    """expm1(-gammas . distances) for a block of rows, which may be those of a single view's own distances.

    The maths library's expm1 does not vectorise; this does.
    """
    exponents, powers = np.empty(out.shape[1], np.float32), np.empty(out.shape[1], np.int32)
    scales = powers.view(np.float32)
    for row in range(out.shape[0]):
        target = out[row]
        for t in range(target.size):
            exponents[t] = 0
        for view in range(gammas.size):
            source, gamma = distances[view, first + row], gammas[view]
            for t in range(target.size):
                exponents[t] -= gamma * source[t]
        for t in range(target.size):
            exponent = max(exponents[t], _LEAST_EXPONENT)
            whole = np.floor(exponent * _LOG2_E + np.float32(0.5))
            rest = exponent - whole * _LN_2
            c7, c6, c5, c4, c3, c2, c1 = _SERIES
            target[t] = rest * (c1 + rest * (c2 + rest * (c3 + rest * (c4 + rest * (c5 + rest * (c6 + rest * c7))))))
            powers[t] = (np.int32(whole) + 127) << 23  # the bits of 2 ** whole
        for t in range(target.size):
            target[t] = scales[t] * target[t] + (scales[t] - np.float32(1))
