"""Linear SVMs with a squared hinge, each class against the rest, by dual coordinate descent (Hsieh et al., 2008).

LIBLINEAR solves the same problem, but on one core and from a copy of the rows that is three times their size. Run in
threads, its fits would share one random generator, and a seed would not fix the result.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numpy import float32, uint32, uint64
from scipy import sparse

from swarmtext.backends.base import squared_lengths
from swarmtext.backends.cpu.threads import in_threads

TOLERANCE = 0.1  # LIBLINEAR's own, on the spread of the projected gradient
_MOST_PASSES = 1000  # counted in visits to a row, so passes over the few active ones cost little


class LinearSolution(NamedTuple):
    weights: np.ndarray  # (columns, classes)
    bias: np.ndarray
    converged: bool


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _descend(
    starts: np.ndarray,
    columns: np.ndarray,
    data: np.ndarray,
    curvatures: np.ndarray,
    own: np.ndarray,
    row_weights: np.ndarray,
    slacks: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    tolerance: float,
) -> tuple[float, bool]:
    """Fits `weights`, which start at zero, to the rows in `order`. Returns the bias, and whether it converged."""
    alphas, bias, random = np.zeros(own.size, float32), 0.0, uint64(1)
    active, cutoff, visits = order.size, np.inf, 0
    while visits < _MOST_PASSES * order.size:
        top, bottom, place = 0.0, 0.0, 0
        visits += active
        while place < active:
            random = random * uint64(6364136223846793005) + uint64(1442695040888963407)
            other = place + np.int64((random >> uint64(33)) % uint64(active - place))
            row, order[other] = order[other], order[place]
            order[place] = row
            first, last = uint64(starts[row]), uint64(starts[row + 1])
            odd = (last - first) & uint64(1)
            # Two running sums, since each addition waits for the one before it.
            left, right = weights[uint32(columns[first])] * data[first] if odd else float32(0), float32(0)
            for at in range(first + odd, last, uint64(2)):
                left += weights[uint32(columns[at])] * data[at]
                right += weights[uint32(columns[at + uint64(1)])] * data[at + uint64(1)]
            sign, slack = (1.0, slacks[1]) if own[row] else (-1.0, slacks[0])
            slack /= row_weights[row]
            gradient = sign * (left + right + bias) - 1 + slack * alphas[row]
            if alphas[row] == 0 and gradient > cutoff:
                # Far outside the margin: set aside until the rest have converged.
                active -= 1
                order[place], order[active] = order[active], row
                continue
            place += 1
            if alphas[row] > 0 or gradient < 0:
                top, bottom = max(top, gradient), min(bottom, gradient)
                moved = float32(max(alphas[row] - gradient / (curvatures[row] + 1 + slack), 0.0))
                step = float32(sign * (moved - alphas[row]))
                alphas[row] = moved
                bias += float(step)
                for at in range(first, last):
                    weights[uint32(columns[at])] += step * data[at]
        cutoff = top
        if top - bottom <= tolerance:
            if active == order.size:
                return bias, True
            active, cutoff = order.size, np.inf
    return bias, False


def solve_linear(
    rows: sparse.csr_matrix,
    members: sparse.csr_matrix,
    training: np.ndarray,
    costs: np.ndarray,
    tolerance: float = TOLERANCE,
    stop: Callable[[], bool] | None = None,
) -> LinearSolution:
    """`members` is (classes, rows) bool, and `costs` is (classes, 2): C for the rest, and for the class itself.

    `training` has each row's weight, which is 0 for a row not to learn from.
    The bias is the weight of a constant feature of one, so rows should be about that long. Once `stop` is true,
    the classes that remain are left unsolved.
    """
    curvatures, training = squared_lengths(rows), training.astype(float32)
    weights = np.zeros((len(costs), rows.shape[1]), float32)

    def solve(own: int) -> tuple[float, bool]:
        if stop and stop():
            return 0.0, False
        problem = members[own].toarray()[0], training, 0.5 / costs[own].astype(float), np.flatnonzero(training)
        return _descend(rows.indptr, rows.indices, rows.data, curvatures, *problem, weights[own], tolerance)

    bias, converged = zip(*in_threads(solve, range(len(costs))), strict=True)
    return LinearSolution(weights.T, np.array(bias, float32), all(converged))
