"""Many two-class SVMs on one kernel matrix, by coordinate descent.

The unknowns are signed multipliers, beta = y * alpha, and the gradient is y - K beta. The stopping rule and the bias
are LIBSVM's. SMO would spend most of each step choosing a pair that keeps the multipliers' sum at zero. Here an
augmented Lagrangian keeps that sum, so all problems can visit the rows in one order and share each block of the
kernel while it is in the cache. No problem's result depends on which others it is solved with.
"""

import numba
import numpy as np

_compiled = numba.njit(nogil=True, cache=True, fastmath={"contract"}, error_model="numpy")

_BLOCK = 32  # rows that move between two updates of the whole gradient
_STRIP = 1024  # columns of those rows that fit in the cache together
_CENTRE_ROWS = 128  # the kernel is centred on this many rows, which removes its one huge eigenvalue
_PENALTY = 0.03  # on the multipliers' sum, relative to the centred kernel's diagonal
_LEAST_GAP = 0.35  # of the tolerance: a row nearer than this to its optimum is not worth a pass over the gradient
_EPSILON = 2.0**-24


@_compiled
def _subtract(gradient: np.ndarray, kernel: np.ndarray, rows: np.ndarray, steps: np.ndarray) -> None:
    """gradient -= steps.T @ kernel[rows], skipping zero steps, with four rows to each pass."""
    problems, size = gradient.shape
    sources = np.zeros((problems, rows.size + 3), np.uint64)
    factors = np.zeros((problems, rows.size + 3), np.float32)
    counts = np.zeros(problems, np.int64)
    for at in range(rows.size):
        for p in range(problems):
            sources[p, counts[p]], factors[p, counts[p]] = rows[at], steps[at, p]
            counts[p] += steps[at, p] != 0
    for first in range(0, size, _STRIP):
        # Unsigned indices spare the check for negative ones, which would stop the loop from vectorising.
        begin, end = np.uint64(first), np.uint64(min(first + _STRIP, size))
        for p in range(problems):
            for at in range(0, counts[p], 4):
                i, j, k, m = sources[p, at], sources[p, at + 1], sources[p, at + 2], sources[p, at + 3]
                a, b, c, d = factors[p, at], factors[p, at + 1], factors[p, at + 2], factors[p, at + 3]
                for t in range(begin, end):
                    gradient[p, t] -= a * kernel[i, t] + b * kernel[j, t] + c * kernel[k, t] + d * kernel[m, t]


@_compiled
def _status(gradient: np.ndarray, beta: np.ndarray, edge: np.ndarray) -> tuple[float, float, float, int]:
    """The largest gradient that may rise, the least that may fall, the bias, and the number of free rows."""
    top, bottom, total, free = -np.inf, np.inf, 0.0, 0
    for t in range(beta.size):
        rises, falls = beta[t] < max(edge[t], 0), beta[t] > min(edge[t], 0)
        top = max(top, gradient[t] if rises else -np.inf)
        bottom = min(bottom, gradient[t] if falls else np.inf)
        total += gradient[t] if rises & falls else 0.0
        free += rises & falls
    bias = total / free if free else (top + bottom) / 2
    return top, bottom, bias if np.isfinite(bias) else 0.0, free


@_compiled
def _start(kernel: np.ndarray, signs: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """The gradient of a warm start. One that overshoots, as after a jump in gamma, is first scaled down."""
    gradient = np.zeros_like(beta)
    for first in range(0, len(kernel), _BLOCK):
        last = min(first + _BLOCK, len(kernel))
        _subtract(gradient, kernel, np.arange(first, last), beta[:, first:last].T.copy())
    for p in range(len(beta)):
        gain, curvature = (beta[p] * signs[p]).sum(), -(beta[p] * gradient[p]).sum()
        shrink = np.float32(gain / curvature if curvature > gain else 1)
        beta[p] *= shrink
        gradient[p] = signs[p] + shrink * gradient[p]
    return gradient


@_compiled
def _exact_gradient(kernel: np.ndarray, signs: np.ndarray, beta: np.ndarray) -> np.ndarray:
    gradient = signs.astype(np.float64)
    for i in np.flatnonzero(beta):
        row, weight = kernel[i], np.float64(beta[i])
        for t in range(row.size):
            gradient[t] -= weight * row[t]
    return gradient


@_compiled
def _shuffle(order: np.ndarray, sweep: int) -> None:
    state = np.uint64(sweep + 1)
    for at in range(order.size):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = np.int64(((state >> np.uint64(32)) * np.uint64(at + 1)) >> np.uint64(32))
        order[at], order[other] = order[other], order[at]


@_compiled
def solve(
    kernel: np.ndarray, signs: np.ndarray, edges: np.ndarray, beta: np.ndarray, tolerance: float, budget: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Improves `beta` in place. Returns the decision values, the biases, and whether every problem converged.

    `kernel` is the RBF kernel less one, which keeps its precision when gamma is tiny. The other arrays are
    (problems, rows), and a multiplier lies between zero and its edge.
    """
    problems, size = beta.shape
    centre_rows = np.arange(0, size, -(-size // _CENTRE_ROWS))
    means = np.zeros(size)
    for i in centre_rows:
        means += kernel[i]
    means /= centre_rows.size
    grand_mean = means[centre_rows].mean()
    scale = max(grand_mean - 2 * means.mean(), 1e-9)
    spread = np.abs(means - grand_mean).max()
    penalty = scale * max(_PENALTY, 2 / size)
    reach = 1 / (grand_mean - 2 * means + penalty)

    gradient = _start(kernel, signs, beta)
    excess, travelled = beta.astype(np.float64).sum(axis=1), np.abs(beta).sum(axis=1)
    bias, spent, least_gap = np.zeros(problems), np.zeros(problems, np.int64), np.zeros(problems)
    live, order, converged = np.arange(problems), np.arange(size), True
    steps, near = np.zeros((_BLOCK, problems), np.float32), np.empty((_BLOCK, _BLOCK), np.float32)
    local, sweep = np.empty(_BLOCK, np.float32), 0
    while True:
        going = np.ones(live.size, np.bool_)
        for slot, p in enumerate(live):
            top, bottom, best_bias, free = _status(gradient[p], beta[p], edges[p])
            # How far what is left of the sum could move a decision value; the free rows share it out.
            balanced = abs(excess[p]) * (spread + 4 * scale / max(free, 1)) <= tolerance
            if balanced and top - bottom < tolerance and travelled[p] * scale * _EPSILON > tolerance / 2:
                gradient[p], travelled[p] = _exact_gradient(kernel, signs[p], beta[p]), 0  # float32 may have drifted
                top, bottom, best_bias, free = _status(gradient[p], beta[p], edges[p])
            solved = balanced and top - bottom < tolerance
            going[slot] = not solved and spent[p] < budget
            converged &= solved or going[slot]
            bias[p] = bias[p] + penalty * excess[p] if going[slot] and sweep else best_bias
            if going[slot] and not free and top <= bottom:
                # Every row rests on a bound, so go straight to the bias at which one comes free.
                bias[p] = max(bias[p], bottom) if excess[p] > 0 else min(bias[p], top)
            least_gap[p] = _LEAST_GAP * tolerance if top - bottom >= tolerance else 0.0
            spent[p] += 1 + size // 16
        live = live[going]
        if not live.size:
            return signs - gradient + bias.astype(np.float32).reshape(problems, 1), bias, converged

        _shuffle(order, sweep)  # a fixed order converges far more slowly on correlated rows
        sweep += 1
        for first in range(0, size, _BLOCK):
            rows = np.sort(order[first : first + _BLOCK])
            for a in range(rows.size):
                for b in range(a + 1, rows.size):
                    near[a, b] = kernel[rows[a], rows[b]]
            steps[:] = 0
            for p in live:
                for a in range(rows.size):
                    local[a] = gradient[p, rows[a]]
                for a in range(rows.size):
                    i = rows[a]
                    gap = local[a] + (means[i] - grand_mean) * excess[p] - bias[p]
                    moved = np.float32(min(max(beta[p, i] + gap * reach[i], min(edges[p, i], 0)), max(edges[p, i], 0)))
                    step = moved - beta[p, i]
                    if step != 0 and abs(gap) >= least_gap[p]:
                        beta[p, i], steps[a, p] = moved, step
                        excess[p] += step
                        bias[p] += step * (penalty - means[i])
                        travelled[p] += abs(step)
                        spent[p] += 1
                        for b in range(a + 1, rows.size):
                            local[b] -= step * near[a, b]
            _subtract(gradient, kernel, rows, steps)
