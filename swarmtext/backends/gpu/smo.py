"""SMO with second-order pair selection, a thread block per (trial, class, fold).

It works in signed multipliers, beta = y * alpha, on kernel matrices less one, whose diagonal is zero. A held-out row
can neither rise nor fall, so its decision value falls out of the gradient.
"""

from functools import cache
from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from swarmtext.backends.base import Array
from swarmtext.backends.gpu.jit import THREADS, WARPS, block_max, rawkernel

_RISES, _FALLS = 1, 2
_NONE = -float(np.finfo(np.float32).max)  # the maximum of no rows
_LEAST_CURVATURE = 1e-9  # duplicate rows have none
SHARED_ROWS = 9216  # at five bytes a row, what fits in the 48 KiB of shared memory that every GPU gives a block
_MOST_UNROLLED = 16


def padded_rows(rows: int) -> int:
    """The kernel is compiled for a fixed number of rows, so that a thread issues all its loads before it waits."""
    grain = 4 * THREADS
    return -(-rows // grain) * grain


@rawkernel()
def fill_kernels(distances: Array, gammas: Array, trials: int, views: int, size: int, kernels: Array) -> None:
    """A thread per pair of rows, so each distance comes from memory once for all the trials."""
    pair = cp.int64(jit.blockIdx.x) * THREADS + cp.int64(jit.threadIdx.x)
    if pair < size:
        for trial in range(trials):
            exponent = 0.0
            for view in range(views):
                exponent -= gammas[trial * views + view] * distances[view * size + pair]
            kernels[trial * size + pair] = cp.expm1(exponent)


@rawkernel(device=True)
def _box(own: bool, weight: float, cost: Array) -> tuple[float, float]:
    return cp.float64(0.0 if own else -cost[0] * weight), cp.float64(cost[1] * weight if own else 0.0)


@rawkernel(device=True)
def _freedom(beta: float, low: float, high: float) -> int:
    return cp.uint8((_RISES if beta < high else 0) | (_FALLS if beta > low else 0))


@rawkernel(device=True)
def _move_pair(
    i: int, j: int, wanted: float, own: Array, trains: Array, cost: Array, beta: Array, flag: Array
) -> float:
    """Raises `i` and lowers `j` as far as their boxes allow. Multipliers are float64, which keeps their sum at zero."""
    low_i, high_i = _box(own[i], trains[i], cost)
    low_j, high_j = _box(own[j], trains[j], cost)
    beta_i = beta[i]
    beta_j = beta[j]
    move = min(high_i - beta_i, beta_j - low_j, cp.float64(wanted))
    beta_i = high_i if move == high_i - beta_i else beta_i + move
    beta_j = low_j if move == beta_j - low_j else beta_j - move
    beta[i] = beta_i
    beta[j] = beta_j
    flag[i] = _freedom(beta_i, low_i, high_i)
    flag[j] = _freedom(beta_j, low_j, high_j)
    return cp.float32(move)


@cache
def smo_kernel(padded: int, shared: bool) -> Any:
    """The solver for problems of up to `padded` rows. A second launch carries on from where the first one stopped.

    With `shared`, the gradients are held in shared memory, which takes no more than `SHARED_ROWS`.
    """
    unroll = min(padded // THREADS, _MOST_UNROLLED)

    @rawkernel()
    def solve(
        kernels: Array,  # (trials * rows * rows + padded,): padding rows read past their own, and are ignored
        members: Array,  # (class_count, rows) bool
        training: Array,  # (folds, rows): weights
        costs: Array,  # (trials * class_count, 2)
        rows: int,
        class_count: int,
        folds: int,
        tolerance: float,
        most_steps: int,
        betas: Array,  # (problems, rows) float64
        gradients: Array,  # (problems, padded)
        flags: Array,  # (problems, padded) uint8, scratch
        steps: Array,  # (problems,), like the three that follow
        biases: Array,
        converged: Array,
        wear: Array,  # the sum of the squares of the terms that were rounded into the gradient
    ) -> None:
        thread = cp.int32(jit.threadIdx.x)
        problem = cp.int32(jit.blockIdx.x)
        own = members[problem // folds % class_count]
        first_row = cp.int64(problem // (folds * class_count)) * rows
        trains = training[problem % folds]
        cost = costs[problem // folds]
        beta = betas[problem]
        stored = gradients[problem]
        if shared:
            gradient = jit.shared_memory(cp.float32, padded)
            flag = jit.shared_memory(cp.uint8, padded)
        else:
            gradient = gradients[problem]
            flag = flags[problem]
        values = jit.shared_memory(cp.float32, 3 * WARPS)
        indices = jit.shared_memory(cp.int32, 3 * WARPS)
        moved = jit.shared_memory(cp.float32, 1)

        best = _NONE
        at = 0
        for t in range(thread, padded, THREADS):
            gradient[t] = stored[t]
            flag[t] = cp.uint8(0)
            if t < rows and trains[t] > 0:
                low, high = _box(own[t], trains[t], cost)
                flag[t] = _freedom(beta[t], low, high)
            if flag[t] & _RISES and gradient[t] > best:
                best = gradient[t]
                at = t

        step = steps[problem]
        worn = 0.0
        done = False
        while True:
            top, i = block_max(best, at, values, indices, 0)
            row_i = (first_row + i) * rows

            # The best partner has the largest gap^2 / curvature. Comparing cross products saves a division a row.
            best = 0.0
            best_curvature = 1.0
            widest = 0.0
            at = i
            for offset in jit.range(0, padded, THREADS, unroll=unroll):
                t = thread + offset
                curvature = cp.fmax(-kernels[row_i + thread + offset], _LEAST_CURVATURE)
                gap = cp.fmax(top - gradient[t], 0.0)
                gap = gap if flag[t] & _FALLS else 0.0
                widest = cp.fmax(widest, gap)
                if gap * gap * best_curvature > best * curvature:
                    best = gap * gap
                    best_curvature = curvature
                    at = t
            best, j = block_max(best / best_curvature, at, values, indices, 1)
            gap = top - gradient[j]
            if gap < tolerance:
                widest, at = block_max(widest, 0, values, indices, 2)
                done = widest < tolerance
            if done or step >= most_steps:
                break

            if thread == 0:
                curvature = 2.0 * cp.fmax(-kernels[row_i + j], _LEAST_CURVATURE)
                move = _move_pair(i, j, gap / curvature, own, trains, cost, beta, flag)
                moved[0] = move
                worn += top * top + gradient[j] * gradient[j] + move * move * curvature
            jit.syncthreads()

            move = moved[0]
            row_j = (first_row + j) * rows
            best = _NONE
            for offset in jit.range(0, padded, THREADS, unroll=unroll):
                t = thread + offset
                updated = gradient[t] - move * (kernels[row_i + thread + offset] - kernels[row_j + thread + offset])
                gradient[t] = updated
                updated = updated if flag[t] & _RISES else _NONE
                if updated > best:
                    best = updated
                    at = t
            step += 1

        best = _NONE
        for t in range(thread, rows, THREADS):
            stored[t] = gradient[t]
            if flag[t] & _FALLS:
                best = cp.fmax(best, -gradient[t])
        best, at = block_max(best, 0, values, indices, 0)
        if thread == 0:
            biases[problem] = (top - best) / 2.0 if top > _NONE and best > _NONE else 0.0
            steps[problem] = step
            converged[problem] = done
            wear[problem] = worn

    return solve
