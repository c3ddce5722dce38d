"""Fits an SVM with given settings: an RBF one while the distances fit in memory, and a linear one past that."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.engine.routing.machines import KernelMachine, LinearMachine, Machine
from swarmtext.engine.routing.problem import Parameters, Rows
from swarmtext.engine.routing.solvers import SOLVERS
from swarmtext.engine.routing.space import Space

MOST_KERNEL_ROWS = 16_000
_FEW_ROWS = 4000
# With gamma this small the RBF kernel is all but linear, so the same search tunes the linear model.
_LINEAR_GAMMA = -5
_LINEAR_ROUNDS = 1000


class Fit(NamedTuple):
    machine: Machine
    converged: bool


def kernel_rows(views: int, backend: Backend) -> int:
    """How many rows' distances fit in half of the free memory, beside a kernel and a copy of it."""
    return min(MOST_KERNEL_ROWS, int((backend.free_memory() / 2 / (4 * (views + 2))) ** 0.5))


class KernelFitter:
    method = KernelMachine.kind

    def __init__(self, rows: Rows, solver: str, final_solver: str | None = None) -> None:
        self.rows, self.solver, self.final_solver = rows, solver, final_solver or solver
        # A held-out score understates a model of all rows, most of all when they are few.
        self.audit_folds = 20 if len(rows) <= _FEW_ROWS else 10

    def narrow(self, space: Space) -> Space:
        return space

    def held_out(self, parameters: Parameters, fold: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Decision values of the rows in the ascending `folds`, each from a fit on all other folds."""
        (solution,) = SOLVERS[self.solver](self.rows, fold != folds[:, None]).solve([parameters])
        rows = np.flatnonzero(np.isin(fold, folds))
        values = self.rows.backend.to_host(solution.values)[:, np.searchsorted(folds, fold[rows]), rows].T
        return values + parameters.offsets(self.rows.sizes)

    def fit(self, parameters: Parameters) -> Fit:
        rows, to_host = self.rows, self.rows.backend.to_host
        (solution,) = SOLVERS[self.final_solver](rows, np.ones((1, len(rows)), bool)).solve([parameters])
        multipliers = to_host(solution.multipliers)[:, 0].T
        used = np.flatnonzero(multipliers.any(axis=1))
        support = [view[used].tocsc() if sparse.issparse(view) else view[used] for view in rows.views]
        bias = to_host(solution.bias)[:, 0] + parameters.offsets(rows.sizes)
        machine = KernelMachine(support, parameters.gammas, multipliers[used], bias, rows.unit_length)
        return Fit(machine, solution.converged)


class LinearFitter:
    method = LinearMachine.kind
    audit_folds = 4  # a set this large loses little by it

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        # A term of one document gets next to no weight, and such terms are most of the columns.
        self.columns = [
            np.flatnonzero(np.bincount(view.indices) > 1) if sparse.issparse(view) else np.arange(view.shape[1])
            for view in rows.views
        ]

    def narrow(self, space: Space) -> Space:
        return replace(space, gamma_range=(_LINEAR_GAMMA, _LINEAR_GAMMA))

    def held_out(self, parameters: Parameters, fold: np.ndarray, folds: np.ndarray) -> np.ndarray:
        values = np.empty((len(self.rows), self.rows.class_count))
        for held in folds:
            machine = self.fit(parameters, np.flatnonzero(fold != held)).machine
            values[fold == held] = machine.values([view[fold == held] for view in self.rows.views], self.rows.backend)
        return values[np.isin(fold, folds)]

    def fit(self, parameters: Parameters, training: np.ndarray | slice = slice(None)) -> Fit:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        rows, classes = self.rows, self.rows.classes[training]
        present, scales = np.unique(classes), np.sqrt(2 * parameters.gammas)
        weights = np.zeros((sum(map(len, self.columns)), rows.class_count), np.float32)
        bias, converged = np.full(rows.class_count, -np.inf, np.float32), True
        bias[present] = 0
        if len(present) > 1:
            parts = zip(rows.views, self.columns, scales.tolist(), strict=True)
            joined = sparse.hstack([sparse.csr_matrix(v[training][:, kept]) * by for v, kept, by in parts], "csr")
            rest, own = parameters.costs(rows.sizes).T
            # LIBLINEAR weights only the class itself against the rest. Its squared hinge wants half the C.
            heavier = own if len(present) == 2 else own * np.median(rest) / rest
            class_weight = dict(zip(present.tolist(), (heavier / np.median(rest))[present].tolist(), strict=True))
            model = LinearSVC(C=float(np.median(rest)) / 2, class_weight=class_weight, tol=1e-2, random_state=0)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # reported through `converged`
                model.set_params(max_iter=_LINEAR_ROUNDS, dual=sparse.issparse(rows.views[0])).fit(joined, classes)
            sides = np.array([-1, 1]) if len(present) == 2 else 1
            weights[:, present], bias[present] = model.coef_.T * sides, model.intercept_ * sides
            converged = model.n_iter_ < _LINEAR_ROUNDS
        by_view = np.split(weights, np.cumsum([len(columns) for columns in self.columns])[:-1])
        by_view = [part * scale for part, scale in zip(by_view, scales, strict=True)]
        return Fit(LinearMachine(self.columns, by_view, bias + parameters.offsets(rows.sizes)), converged)


Fitter = KernelFitter | LinearFitter
