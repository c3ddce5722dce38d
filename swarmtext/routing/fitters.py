"""Fits an SVM with given settings: with an RBF kernel while that fits in memory, and otherwise linear."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array
from swarmtext.backends.cpu.threads import THREADS
from swarmtext.engine.watch import Watch
from swarmtext.messages import translatable
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.settings import Tuning
from swarmtext.routing.solvers import SOLVERS, Start
from swarmtext.routing.space import Space
from swarmtext.routing.svm import KernelSvm, LinearSvm, Svm

_FEW_ROWS = 4000
# With gamma this small the RBF kernel is all but linear, so the same search tunes the linear model.
_LOG_GAMMA = -5
_COSTS = (0.15, 0.5, 1.5, 5.0, 15.0)  # for rows of unit length
_TIMED_A_THREAD = 4

Stop = Callable[[], bool] | None


class Fit(NamedTuple):
    svm: Svm
    method: str
    converged: bool
    ran_on: str  # where it was solved, in words


class KernelFitter:
    """Unless a search has measured the distances of all rows, each kernel is made from the rows, in its own place."""

    def __init__(self, rows: TrainingSet, tuning: Tuning, has_distances: bool) -> None:
        self.rows, self.tuning, self._has_distances = rows, tuning, has_distances
        # A held-out score understates a model of all rows, most of all when they are few.
        self.outer_folds = 20 if len(rows) <= _FEW_ROWS else 10
        self._kernel: Array | None = None
        self._gammas = np.empty(0, np.float32)
        self._start: Start | None = None  # for the model; held-out scores start from nothing, so no row leaks

    def held_out(self, parameters: Parameters, fold: np.ndarray, folds: np.ndarray, exact: bool = True) -> np.ndarray:
        """Decision values of the rows in the ascending `folds`, each from a fit on all other folds.

        A looser tolerance keeps the answers but shifts the values, so the model's thresholds need `exact` ones.
        """
        solver = SOLVERS[self.tuning.solver](self.rows, fold != folds[:, None], kernel=self._kernel_of(parameters))
        (solution,) = solver.solve([parameters], tolerance=self.tuning.tolerance / (10 if exact else 1))
        self._start = Start(parameters, solution.multipliers[:, :1].copy())
        rows = np.flatnonzero(np.isin(fold, folds))
        values = self.rows.backend.to_host(solution.values)[:, np.searchsorted(folds, fold[rows]), rows].T
        return values + parameters.offsets(self.rows)

    def fit(self, parameters: Parameters) -> Fit:
        rows, to_host = self.rows, self.rows.backend.to_host
        solver = SOLVERS[self.tuning.final_solver](
            rows, np.ones((1, len(rows)), bool), kernel=self._kernel_of(parameters)
        )
        (solution,) = solver.solve([parameters], [self._start], self.tuning.tolerance / 10)
        multipliers = to_host(solution.multipliers)[:, 0].T
        used = np.flatnonzero(multipliers.any(axis=1))
        support = [view[used].tocsc() if sparse.issparse(view) else view[used] for view in rows.views]
        bias = to_host(solution.bias)[:, 0] + parameters.offsets(rows)
        svm = KernelSvm(support, parameters.gammas, multipliers[used], bias, rows.unit_length)
        return Fit(svm, "rbf", solution.converged, solver.ran_on)

    def notes(self, stopped: str) -> list[str]:
        return []

    def _kernel_of(self, parameters: Parameters) -> Array:
        """One matrix serves all settings in turn."""
        rows, xp = self.rows, self.rows.backend.xp
        if self._kernel is None:
            self._kernel = xp.empty((len(rows), len(rows)), xp.float32)
        if np.array_equal(parameters.gammas, self._gammas):
            return self._kernel
        if self._has_distances:
            rows.backend.fill_kernel(rows.distances, parameters.gammas, self._kernel)
        else:
            rows.fill_distances(rows.views, parameters.view_weights, self._kernel)
            rows.backend.fill_kernel(self._kernel[None], np.array([parameters.gamma], np.float32), self._kernel)
        self._gammas = parameters.gammas
        return self._kernel


def nearly_linear(space: Space) -> Space:
    # `refine` chooses C. A large one would only slow the search, and on dense rows stop it from converging.
    return replace(space, gamma_range=(_LOG_GAMMA, _LOG_GAMMA), c_range=(-_LOG_GAMMA, -_LOG_GAMMA))


class LinearFitter:
    """It runs on the host, whatever the backend."""

    outer_folds = 4  # a set this large loses little by it

    def __init__(self, rows: TrainingSet) -> None:
        self.rows = rows
        uses = [
            np.bincount(view.indices) if sparse.issparse(view) else np.full(view.shape[1], len(rows))
            for view in rows.views
        ]
        # A term of one document gets next to no weight, and such terms are most of the columns.
        commonest_left_out = np.sort(np.concatenate(uses))[::-1][memory_budget.linear_columns(rows.problem_count) :][:1]
        self.least_uses = min(1 + int(commonest_left_out.max(initial=1)), len(rows))
        self.columns = [np.flatnonzero(counts >= self.least_uses) for counts in uses]
        parts = [sparse.csr_matrix(view[:, kept]) for view, kept in zip(rows.views, self.columns, strict=True)]
        self.joined = sparse.hstack(parts, "csr", np.float32)

    def refine(
        self,
        parameters: Parameters,
        training: np.ndarray,
        scored: np.ndarray,
        score: Callable[[np.ndarray], float],
        watch: Watch,
    ) -> Parameters | None:
        """Raises C while that gains, since the best depends on the number of rows, which a sample cannot show.

        `score` takes the decision values of the `scored` rows. The result is None if the time runs out first.
        """
        best, best_score = parameters, -np.inf
        for cost in _COSTS:
            trial = parameters._replace(C=cost / 2**_LOG_GAMMA)
            if watch.out_of_time():
                return None
            values = self._values(trial, training, scored, watch.out_of_time)
            if watch.out_of_time():
                return None
            if (trial_score := score(values)) <= best_score:
                break
            best, best_score = trial, trial_score
        return best

    def seconds_a_fit(self, parameters: Parameters) -> float:
        """Scaled up from a few classes. A first class, which loads the compiler, is not timed."""
        from swarmtext.backends.cpu.linear import solve_linear

        rows, costs = self.rows, parameters.costs(self.rows) * 2**_LOG_GAMMA
        solve = partial(solve_linear, self._scaled(parameters)[0], rows.members, rows.weights)
        solve(costs[:1])
        began, timed = time.monotonic(), costs[: _TIMED_A_THREAD * THREADS]
        solve(timed)
        return (time.monotonic() - began) * len(costs) / len(timed)

    def held_out(self, parameters: Parameters, fold: np.ndarray, folds: np.ndarray, exact: bool = True) -> np.ndarray:
        values = np.empty((len(self.rows), self.rows.problem_count))
        for held in folds:
            values[fold == held] = self._values(parameters, fold != held, fold == held)
        return values[np.isin(fold, folds)]

    def fit(self, parameters: Parameters) -> Fit:
        weights, bias, converged = self._solve(parameters, np.ones(len(self.rows), bool))
        by_view = np.split(weights, np.cumsum([len(columns) for columns in self.columns])[:-1])
        return Fit(LinearSvm(self.columns, by_view, bias), "linear", converged, "the linear solver on the CPU")

    def notes(self, stopped: str) -> list[str]:
        notes = [
            translatable(
                "The distances between {count:,} rows would take too much memory, so the SVM is linear.",
                count=len(self.rows),
            )
        ]
        if stopped != "time limit":
            notes.append(translatable("Its C was tuned again at full size, so is that of no one trial."))
        if self.least_uses > 2:
            notes.append(
                translatable(
                    "For lack of memory, it leaves out n-grams found in under {count} rows.", count=self.least_uses
                )
            )
        return notes

    def _values(
        self, parameters: Parameters, training: np.ndarray, scored: np.ndarray, stop: Stop = None
    ) -> np.ndarray:
        weights, bias, _ = self._solve(parameters, training, stop)
        return self.joined[scored] @ weights + bias

    def _solve(
        self, parameters: Parameters, training: np.ndarray, stop: Stop = None
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        from swarmtext.backends.cpu.linear import solve_linear

        rows, (scaled, scales) = self.rows, self._scaled(parameters)
        weights, bias, converged = solve_linear(
            scaled, rows.members, training * rows.weights, parameters.costs(rows) * 2**_LOG_GAMMA, stop=stop
        )
        bias[~(rows.members @ training)] = -np.inf
        return np.multiply(weights, scales[:, None], order="C"), bias + parameters.offsets(rows), converged

    def _scaled(self, parameters: Parameters) -> tuple[sparse.csr_matrix, np.ndarray]:
        """The solver wants rows of about unit length. The rest of gamma goes into C, half of which suits its loss."""
        joined = self.joined
        lengths = np.sqrt(np.array(parameters.view_weights) * 2 / self.rows.typical_distance).astype(np.float32)
        scales = np.repeat(lengths, [len(columns) for columns in self.columns])
        entries = joined.data * scales[joined.indices], joined.indices, joined.indptr
        return sparse.csr_matrix(entries, joined.shape), scales


class ProfilesOnly:
    """No SVM, where a time limit is too short to fit one for each of many classes."""

    outer_folds = LinearFitter.outer_folds

    def __init__(self, rows: TrainingSet, seconds_needed: float) -> None:
        self.rows, self.seconds_needed = rows, seconds_needed

    def held_out(self, parameters: Parameters, fold: np.ndarray, folds: np.ndarray, exact: bool = True) -> np.ndarray:
        rows = self.rows
        present = np.stack([rows.members @ (fold != held) for held in folds])
        biases = np.where(present, parameters.offsets(rows), -np.inf)
        return biases[np.searchsorted(folds, fold[np.isin(fold, folds)])]

    def fit(self, parameters: Parameters) -> Fit:
        views, none = len(self.rows.views), np.zeros((0, self.rows.problem_count), np.float32)
        svm = LinearSvm([np.zeros(0, np.intp)] * views, [none] * views, parameters.offsets(self.rows))
        return Fit(svm, "profiles", True, "the class profiles on the CPU")

    def notes(self, stopped: str) -> list[str]:
        return [
            translatable(
                "An SVM for each of {count:,} classes would take about {seconds:,.0f} s, which the time limit does "
                "not allow. The router is the class profiles alone, and the scores are theirs.",
                count=self.rows.problem_count,
                seconds=self.seconds_needed,
            )
        ]


Fitter = KernelFitter | LinearFitter | ProfilesOnly
