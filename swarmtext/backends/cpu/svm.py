"""Many two-class SVMs on one kernel matrix, by block coordinate descent.

The unknowns are signed multipliers, beta = y * alpha, and the gradient is y - K beta. The stopping rule and the bias
are LIBSVM's. SMO would spend most of each step choosing a pair that keeps the multipliers' sum at zero. Here an
augmented Lagrangian keeps that sum, so all problems can visit the blocks of rows in one order and share each while it
is in the cache. No problem's result depends on which others it is solved with. `smo` finishes those that stall.

The compiled functions are plain loops, which compile in seconds where array expressions take half a minute. Their
inner indices are unsigned, since the check for a negative index would stop a loop from vectorising.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint64

from swarmtext.backends.cpu.smo import FAR, ZERO, best_bias, compiled, finish_by_pairs, status

_BLOCK = 64  # rows that move between two updates of the whole gradient; a power of two
_STRIP = 1024  # columns of those rows that fit in the cache together
_CENTRE_ROWS = 128  # the kernel is centred on this many rows, which removes its one huge eigenvalue
_PENALTY = 0.01  # on the multipliers' sum, relative to the centred kernel's diagonal
# A row moves if its gap is this share of the tolerance, and this share of its problem's widest gap.
_LEAST_GAP, _RELATIVE_GAP = 0.35, 0.2
_STEPS_A_ROW = 10  # after which SMO takes a problem over; texts seldom need half as many
_EPSILON = 2.0**-24


class _Centring(NamedTuple):
    """The kernel centred on some rows is K[i, j] - lean[i] - lean[j] - mean."""

    lean: np.ndarray
    mean: float
    scale: float  # the mean of its diagonal
    spread: float  # the largest lean
    penalty: float


class _Buffers(NamedTuple):
    steps: np.ndarray  # (problems, _BLOCK)
    sources: np.ndarray  # (problems, _BLOCK + 3): the rows that moved, padded to a multiple of four
    factors: np.ndarray  # and by how much
    counts: np.ndarray
    local: np.ndarray  # (_BLOCK,): one block's gradient
    gaps: np.ndarray
    gap_bits: np.ndarray  # the same memory as integers, which order as non-negative floats do


@compiled
def _apply(gradient: np.ndarray, kernel: np.ndarray, first: int, buffers: _Buffers) -> None:
    """gradient -= steps @ kernel[first:], skipping zero steps, with four rows to each pass. Clears the steps."""
    steps, sources, factors, counts = buffers.steps, buffers.sources, buffers.factors, buffers.counts
    problems, size = gradient.shape
    for p in range(problems):
        if counts[p]:
            count = 0
            for at in range(_BLOCK):
                sources[p, count], factors[p, count] = first + at, steps[p, at]
                count += steps[p, at] != 0
                steps[p, at] = 0
            for at in range(count, count + 3):
                sources[p, at], factors[p, at] = sources[p, 0] if count else first, 0
            counts[p] = count
    for strip in range(0, size, _STRIP):
        begin, end = uint64(strip), uint64(min(strip + _STRIP, size))
        for p in range(problems):
            for at in range(0, counts[p], 4):
                i, j, k, m = sources[p, at], sources[p, at + 1], sources[p, at + 2], sources[p, at + 3]
                a, b, c, d = factors[p, at], factors[p, at + 1], factors[p, at + 2], factors[p, at + 3]
                for t in range(begin, end):
                    gradient[p, t] -= a * kernel[i, t] + b * kernel[j, t] + c * kernel[k, t] + d * kernel[m, t]
    for p in range(problems):
        counts[p] = 0


@compiled
def _subtract_product(gradient: np.ndarray, kernel: np.ndarray, beta: np.ndarray, buffers: _Buffers) -> None:
    for first in range(0, len(kernel), _BLOCK):
        for p in range(len(beta)):
            buffers.counts[p] = 1
            for at in range(min(_BLOCK, len(kernel) - first)):
                buffers.steps[p, at] = beta[p, first + at]
        _apply(gradient, kernel, first, buffers)


@compiled
def _descend(
    kernel: np.ndarray,
    gradient: np.ndarray,
    beta: np.ndarray,
    edges: np.ndarray,
    centring: _Centring,
    buffers: _Buffers,
    bias: np.ndarray,
    excess: np.ndarray,
    least_gaps: np.ndarray,
    spent: np.ndarray,
    first: int,
) -> None:
    """In each problem, moves the block's row with the widest gap, again and again. `excess` is the sum of beta."""
    lean, local, gaps, bits = centring.lean, buffers.local, buffers.gaps, buffers.gap_bits
    base, width = uint64(first), uint64(min(_BLOCK, len(kernel) - first))
    for p in range(len(beta)):
        if least_gaps[p] >= FAR:
            continue
        for at in range(width):
            local[at] = gradient[p, base + at]
        for _ in range(_BLOCK):
            tilt, level = float32(excess[p]), float32(bias[p])
            for at in range(width):
                gap, value, edge = local[at] + lean[base + at] * tilt - level, beta[p, base + at], edges[p, base + at]
                gaps[at] = abs(gap) if (value < max(edge, ZERO) if gap > 0 else value > min(edge, ZERO)) else ZERO
            widest = int32(0)
            for at in range(width):
                widest = max(widest, int32(bits[at] & -_BLOCK | int32(at)))  # an integer maximum finds the place too
            best = uint64(widest & (_BLOCK - 1))
            if gaps[best] <= least_gaps[p]:
                break
            i = base + best
            wanted = (local[best] + lean[i] * tilt - level) / (centring.penalty - centring.mean - 2 * lean[i])
            moved = min(max(float32(beta[p, i] + wanted), min(edges[p, i], ZERO)), max(edges[p, i], ZERO))
            step = moved - beta[p, i]
            beta[p, i] = moved
            buffers.steps[p, best] += step
            buffers.counts[p] = 1
            excess[p] += step
            bias[p] += step * (centring.penalty - centring.mean - lean[i])
            spent[p] += 1
            for at in range(width):
                local[at] -= step * kernel[i, base + at]


@compiled
def _sweep_until_solved(
    kernel: np.ndarray,
    gradient: np.ndarray,
    beta: np.ndarray,
    edges: np.ndarray,
    centring: _Centring,
    buffers: _Buffers,
    bias: np.ndarray,
    excess: np.ndarray,
    least_gaps: np.ndarray,
    spent: np.ndarray,
    firsts: np.ndarray,
    stalled: np.ndarray,
    tolerance: float,
    budget: int,
) -> None:
    """A problem whose least gap is infinite is left alone, and each gets that mark when it is finished."""
    fresh, random = True, uint64(1)
    while True:
        going = False
        for p in range(len(beta)):
            if least_gaps[p] >= FAR:
                continue
            top, bottom, free = status(gradient[p], beta[p], edges[p])
            # How far the remaining sum could move a decision value, once it is spread over the free rows.
            balanced = abs(excess[p]) * (centring.spread + 4 * centring.scale / max(free, 1)) <= tolerance
            solved = balanced and top - bottom < tolerance
            finished = solved or spent[p] >= budget
            if fresh or finished:
                bias[p] = best_bias(gradient[p], beta[p], edges[p], top, bottom, free)
            else:
                bias[p] += centring.penalty * excess[p]
            if finished:
                least_gaps[p], stalled[p] = FAR, not solved
                continue
            going = True
            if not free and top <= bottom:
                # Every row rests on a bound, so go straight to the bias at which one comes free.
                bias[p] = max(bias[p], bottom) if excess[p] > 0 else min(bias[p], top)
            least_gaps[p] = max(min(_LEAST_GAP * tolerance, (top - bottom) / 3), _RELATIVE_GAP * (top - bottom), 0.0)
            spent[p] += 1 + len(kernel) // _BLOCK
        if not going:
            return
        fresh = False
        for at in range(firsts.size):  # in a new order, since a fixed one converges far more slowly on related rows
            random = random * uint64(6364136223846793005) + uint64(1442695040888963407)
            other = at + np.int64((random >> uint64(33)) % uint64(firsts.size - at))
            firsts[at], firsts[other] = firsts[other], firsts[at]
            _descend(kernel, gradient, beta, edges, centring, buffers, bias, excess, least_gaps, spent, firsts[at])
            _apply(gradient, kernel, firsts[at], buffers)


def centre(kernel: np.ndarray) -> _Centring:
    chosen = slice(None, None, -(-len(kernel) // _CENTRE_ROWS))
    means = kernel[chosen].mean(axis=0)
    mean = float(means[chosen].mean())
    scale = max(mean - 2 * float(means.mean()), 1e-9)
    lean = means - float32(mean)
    return _Centring(lean, mean, scale, float(abs(lean).max()), scale * max(_PENALTY, 2 / len(kernel)))


def _allocate(problems: int) -> _Buffers:
    padded, gaps = (problems, _BLOCK + 3), np.zeros(_BLOCK, float32)
    moves = np.zeros((problems, _BLOCK), float32), np.zeros(padded, uint64), np.zeros(padded, float32)
    return _Buffers(*moves, np.zeros(problems, np.int64), np.zeros(_BLOCK, float32), gaps, gaps.view(int32))


def solve(
    kernel: np.ndarray,
    centring: _Centring,
    signs: np.ndarray,
    edges: np.ndarray,
    beta: np.ndarray,
    tolerance: float,
    budget: int,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Improves `beta` in place. Returns the decision values, the biases, and whether every problem converged.

    `kernel` is the RBF kernel less one, which keeps its precision when gamma is tiny. The other arrays are
    (problems, rows) float32, and a multiplier lies between zero and its edge.
    """
    buffers, gradient = _allocate(len(beta)), np.zeros_like(beta)
    _subtract_product(gradient, kernel, beta, buffers)
    largest = abs(beta).sum(axis=1)
    # A start that overshoots, as after a jump in gamma, is scaled to the best multiple of itself.
    curvature = -(beta * gradient).sum(axis=1)
    shrink = np.divide(largest, curvature, out=np.ones_like(largest), where=curvature > largest)[:, None]
    beta *= shrink
    gradient *= shrink
    gradient += signs
    bias, least_gaps, spent = np.zeros(len(beta)), np.zeros(len(beta), float32), np.zeros(len(beta), np.int64)

    def sweep() -> bool:
        state = bias, beta.sum(axis=1, dtype=np.float64), least_gaps, spent, np.arange(0, len(kernel), _BLOCK)
        stalled, patience = np.zeros(len(beta), bool), min(budget, _STEPS_A_ROW * len(kernel))
        _sweep_until_solved(kernel, gradient, beta, edges, centring, buffers, *state, stalled, tolerance, patience)
        for p in np.flatnonzero(stalled):
            bias[p], solved = finish_by_pairs(kernel, gradient[p], beta[p], edges[p], tolerance, budget - patience)
            stalled[p] = not solved
        return not stalled.any()

    converged = sweep()
    # Large multipliers add errors to the float32 gradient, so those problems recompute it in float64.
    worn = np.flatnonzero((largest + abs(beta).sum(axis=1)) * centring.scale * _EPSILON > tolerance / 2)
    if len(worn):
        for p in worn:
            gradient[p] = signs[p] - np.einsum("ij,j->i", kernel, beta[p], dtype=np.float64)
        least_gaps[worn] = 0
        converged &= sweep()
    return signs - gradient + bias.astype(float32)[:, None], bias, converged
