"""Spreads the SVM problems of a generation over the CPU's cores."""

from collections.abc import Callable, Sequence

import numpy as np

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, SvmSolution, SvmTrial
from swarmtext.backends.cpu.distances import fill_kernel
from swarmtext.backends.cpu.svm import centre, solve
from swarmtext.backends.cpu.threads import THREADS, in_threads

_MANY_CLASSES, _PROBLEMS_A_SHARE = 40, 10


def _shares(classes: int, folds: int, threads: int) -> list[slice]:
    """The problems that are solved together, which changes no result."""
    problems = classes * folds
    if classes < _MANY_CLASSES:
        return [slice(first, None, threads) for first in range(min(threads, problems))]
    # Small classes have few support vectors in common, so a few problems' gradients make better use of the cache.
    return [slice(first, first + _PROBLEMS_A_SHARE) for first in range(0, problems, _PROBLEMS_A_SHARE)]


def solve_trials(
    distances: np.ndarray,
    own: np.ndarray,
    training: np.ndarray,
    trials: Sequence[SvmTrial],
    tolerance: float,
    steps_per_row: int,
) -> list[SvmSolution]:
    (folds, rows), problems = training.shape, len(trials[0].costs)
    own = np.repeat(own, folds, axis=0)
    signs = np.where(own, np.float32(1), np.float32(-1))
    weights = np.tile(training, (problems, 1))
    weights *= weights.any(1, keepdims=True, where=own) & weights.any(1, keepdims=True, where=~own)

    def run(trial: SvmTrial, spread: Callable, threads: int) -> SvmSolution:
        kernel: Array = trial.kernel
        if kernel is None:
            kernel = np.empty((rows, rows), np.float32)
            fill_kernel(distances, trial.gammas, kernel, spread)
        centring, costs = centre(kernel), np.repeat(trial.costs, folds, axis=0)
        edges = np.where(own, costs[:, 1:], -costs[:, :1]) * weights
        beta = np.zeros_like(edges) if trial.start is None else trial.start.reshape(edges.shape).copy()
        values, bias = np.empty_like(edges), np.empty(len(edges), np.float32)

        def run_share(share: slice) -> bool:
            sides, limits, moving = (np.ascontiguousarray(array[share]) for array in (signs, edges, beta))
            values[share], bias[share], converged = solve(
                kernel, centring, sides, limits, moving, tolerance, steps_per_row * rows
            )
            beta[share] = moving
            return converged

        converged = all(list(spread(run_share, _shares(problems, folds, threads))))
        shape = problems, folds, rows
        return SvmSolution(beta.reshape(shape), bias.reshape(problems, folds), values.reshape(shape), converged)

    # A thread that has a trial to itself reads its kernel once a sweep. Trials left over, or too large for a kernel
    # in every thread, are shared out by problem.
    whole = len(trials) - len(trials) % THREADS if memory_budget.fits_a_kernel_in_each_thread(rows, THREADS) else 0
    solutions = in_threads(lambda trial: run(trial, map, 1), trials[:whole])
    return solutions + [run(trial, in_threads, THREADS) for trial in trials[whole:]]
