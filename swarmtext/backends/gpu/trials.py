"""Solves a generation of SVM trials in one launch, or in as few as memory allows."""

from collections.abc import Sequence

import cupy as cp
import numpy as np

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend, SvmSolution, SvmTrial
from swarmtext.backends.gpu.jit import THREADS
from swarmtext.backends.gpu.smo import SHARED_ROWS, fill_kernels, padded_rows, smo_kernel

_STATE_BYTES = 40  # a row of a problem: multiplier, gradient, flag, results and their temporaries
_FLOAT64_ENTRIES = 2**24  # of a kernel matrix, widened at a time
_DRIFT_SHARE = 0.1  # of the tolerance, that rounding in the gradient may take


def solve_trials(
    distances: Array,
    own: Array,
    training: Array,
    trials: Sequence[SvmTrial],
    tolerance: float,
    steps_per_row: int,
    backend: Backend,
) -> list[SvmSolution]:
    if not trials:
        return []
    folds, rows = training.shape
    state_bytes = _STATE_BYTES * len(trials[0].costs) * folds * padded_rows(rows)
    reserved = 8 * min(rows * rows, _FLOAT64_ENTRIES) + len(trials) * state_bytes
    at_once = memory_budget.kernels_at_once(rows, reserved, backend)
    solutions, shared = [], padded_rows(rows) <= SHARED_ROWS
    for first in range(0, len(trials), at_once):
        batch = trials[first : first + at_once]
        solutions += TrialBatch(distances, own, training, batch, shared).solve(tolerance, steps_per_row)
    return solutions


class TrialBatch:
    """Trials whose kernel matrices are on the device together."""

    def __init__(self, distances: Array, own: Array, training: Array, trials: Sequence[SvmTrial], shared: bool) -> None:
        self.shared = shared  # whether the solver keeps its gradients in shared memory
        self.own = cp.ascontiguousarray(own, cp.bool_)
        self.training = cp.ascontiguousarray(training, cp.float32)
        self.costs = cp.asarray(np.concatenate([trial.costs for trial in trials]), cp.float32)
        self.kernels = kernel_matrices(distances, trials)
        self.shape = (len(trials), len(trials[0].costs), len(training))
        self.rows = own.shape[1]
        self.signs = 2 * self.own[:, None].astype(cp.float32) - 1
        self.betas = cp.zeros((*self.shape, self.rows), cp.float64)
        self.gradients = cp.zeros((*self.shape, padded_rows(self.rows)), cp.float32)
        self.gradients[..., : self.rows] = self.signs
        self.steps = cp.zeros(self.shape, cp.int32)
        for number, trial in enumerate(trials):
            if trial.start is not None:
                self.betas[number] = trial.start
                self._recompute_gradient(number)

    def solve(self, tolerance: float, steps_per_row: int) -> list[SvmSolution]:
        most_steps = min(steps_per_row * self.rows, np.iinfo(np.int32).max)
        biases, converged, wear = self._launch(tolerance, most_steps)
        # A far warm start takes the float32 gradient through large values, whose rounding errors stay in it.
        drift = np.finfo(np.float32).eps * np.sqrt(cp.asnumpy(wear).max(axis=(1, 2)))
        worn = np.flatnonzero(drift > _DRIFT_SHARE * tolerance).tolist()
        for number in worn:
            self._recompute_gradient(number)
        if worn:
            biases, converged, _ = self._launch(tolerance, most_steps)  # the other trials take no further step
        values = self.signs - self.gradients[..., : self.rows] + biases[..., None]
        # Copies, so that a solution kept for a warm start does not hold the whole batch in memory.
        return [
            SvmSolution(self.betas[number].astype(cp.float32), biases[number].copy(), values[number].copy(), done)
            for number, done in enumerate(cp.asnumpy(converged).all(axis=(1, 2)).tolist())
        ]

    def _launch(self, tolerance: float, most_steps: int) -> list[Array]:
        problems, padded = self.steps.size, self.gradients.shape[-1]
        results = [cp.empty(self.shape, dtype) for dtype in (cp.float32, cp.bool_, cp.float32)]
        smo_kernel(padded, self.shared)[problems, THREADS](
            self.kernels,
            self.own,
            self.training,
            self.costs,
            *map(np.int32, (self.rows, *self.shape[1:])),
            np.float32(tolerance),
            np.int32(most_steps),
            self.betas.reshape(problems, self.rows),
            self.gradients.reshape(problems, padded),
            cp.empty((problems, padded), cp.uint8),
            *(array.ravel() for array in (self.steps, *results)),
        )
        return results

    def _recompute_gradient(self, number: int) -> None:
        """In float64, for all the problems of one trial."""
        rows = self.rows
        kernel = self.kernels[number * rows * rows : (number + 1) * rows * rows].reshape(rows, rows)
        sums = precise_products(self.betas[number].reshape(-1, rows), kernel)
        self.gradients[number, :, :, :rows] = self.signs - sums.reshape(*self.shape[1:], rows)


def precise_products(betas: Array, kernel: Array) -> Array:
    """`betas @ kernel` in float64, since large multipliers cancel, with no wide copy of the whole kernel."""
    block = max(1, _FLOAT64_ENTRIES // len(kernel))
    sums = betas[:, :block] @ kernel[:block].astype(cp.float64)
    for first in range(block, len(kernel), block):
        sums += betas[:, first : first + block] @ kernel[first : first + block].astype(cp.float64)
    return sums


def kernel_matrices(distances: Array, trials: Sequence[SvmTrial]) -> Array:
    """Each trial's kernel matrix less one, end to end. The one would swamp a small gamma in float32."""
    if distances is None:
        made = [trial.kernel for trial in trials if trial.kernel is not None]
        return cp.concatenate([*map(cp.ravel, made), cp.zeros(padded_rows(len(made[0])), cp.float32)])
    views, rows, _ = distances.shape
    size = rows * rows
    kernels = cp.empty(len(trials) * size + padded_rows(rows), cp.float32)
    kernels[len(trials) * size :] = 0
    gammas = cp.asarray(np.concatenate([trial.gammas for trial in trials]), cp.float32)
    sizes = np.int32(len(trials)), np.int32(views), np.int64(size)
    fill_kernels[-(-size // THREADS), THREADS](cp.asarray(distances, cp.float32).ravel(), gammas, *sizes, kernels)
    return kernels
