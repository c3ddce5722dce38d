"""LIBSVM's stopping rule, and its SMO (Fan, Chen and Lin 2005), in the terms of `svm`.

Where rows are much alike, as dense rows of a few features are, moving one multiplier undoes the work of the others, and
coordinate descent all but stalls. A step on a well-chosen pair does not.
"""

import numba
import numpy as np
from numpy import float32, int32, int64, uint64

# No reordering of sums: with it, freshly compiled code and cached code round differently.
compiled = numba.njit(nogil=True, cache=True, fastmath={"nnan", "ninf", "nsz", "contract"}, error_model="numpy")

ZERO, FAR = float32(0), float32(1e30)
_FAR_BITS = FAR.view(int32)
_LEAST_CURVATURE = float32(1e-12)


@compiled
def _ordered(bits: np.int32) -> np.int32:
    """Turns a float's bits into an integer that sorts as the float does, and back. Only integer maxima vectorise."""
    return int32(bits ^ int32(int32(bits >> 31) & 0x7FFFFFFF))


@compiled
def status(gradient: np.ndarray, beta: np.ndarray, edge: np.ndarray) -> tuple[float, float, int]:
    """The largest gradient that may rise, the least that may fall, and the number of free rows."""
    bits, most, least = gradient.view(int32), _ordered(_FAR_BITS), int32(~_ordered(_FAR_BITS))
    top, bottom, free = least, most, int32(0)
    for t in range(uint64(beta.size)):
        key, rises, falls = _ordered(bits[t]), beta[t] < max(edge[t], ZERO), beta[t] > min(edge[t], ZERO)
        top = max(top, key if rises else least)
        bottom = min(bottom, key if falls else most)
        free = int32(free + int32(rises & falls))
    return float(int32(_ordered(top)).view(float32)), float(int32(_ordered(bottom)).view(float32)), int(free)


@compiled
def best_bias(gradient: np.ndarray, beta: np.ndarray, edge: np.ndarray, top: float, bottom: float, free: int) -> float:
    total = 0.0
    for t in range(uint64(beta.size)):
        if beta[t] != 0 and beta[t] != edge[t]:
            total += gradient[t]
    return total / free if free else (top + bottom) / 2


@compiled
def _largest(scores: np.ndarray) -> int:
    """The place of the largest of some floats, none of which is below zero."""
    bits, best = scores.view(int32), int64(0)
    for t in range(uint64(bits.size)):
        best = max(best, int64(bits[t]) << 32 | int64(t))
    return int(best & 0xFFFFFFFF)


@compiled
def _move(kernel: np.ndarray, gradient: np.ndarray, beta: np.ndarray, row: int, value: np.float32) -> None:
    step, beta[row] = value - beta[row], value
    for t in range(uint64(beta.size)):
        gradient[t] -= step * kernel[row, t]


@compiled
def finish_by_pairs(
    kernel: np.ndarray, gradient: np.ndarray, beta: np.ndarray, edge: np.ndarray, tolerance: float, budget: int
) -> tuple[float, bool]:
    """Improves one problem's `beta` and `gradient` in place. Returns the bias, and whether it converged."""
    scores, size, excess = np.empty(beta.size, float32), uint64(beta.size), 0.0
    for t in range(size):
        excess += beta[t]
    # Coordinate descent leaves the sum a little off zero, and a pair's step never changes it.
    for row in range(beta.size):
        if excess * beta[row] > 0:
            taken = excess if abs(excess) < abs(beta[row]) else float(beta[row])
            _move(kernel, gradient, beta, row, float32(beta[row] - taken))
            excess -= taken
    while True:
        top, bottom, free = status(gradient, beta, edge)
        if top - bottom < tolerance or budget <= 0:
            return best_bias(gradient, beta, edge, top, bottom, free), top - bottom < tolerance
        budget -= 1
        highest, lowest = float32(top), float32(bottom)
        for t in range(size):
            scores[t] = max(gradient[t] - lowest, ZERO) if beta[t] < max(edge[t], ZERO) else ZERO
        i = _largest(scores)
        for t in range(size):
            gap = max(highest - gradient[t], ZERO) if beta[t] > min(edge[t], ZERO) else ZERO
            scores[t] = gap * gap / max(-kernel[i, t], _LEAST_CURVATURE)
        j = _largest(scores)
        ceiling, floor = max(edge[i], ZERO), min(edge[j], ZERO)
        wanted = float32((gradient[i] - gradient[j]) / (2 * max(-kernel[i, j], _LEAST_CURVATURE)))
        step = min(wanted, ceiling - beta[i], beta[j] - floor)
        _move(kernel, gradient, beta, i, ceiling if step == ceiling - beta[i] else beta[i] + step)
        _move(kernel, gradient, beta, j, floor if step == beta[j] - floor else beta[j] - step)
