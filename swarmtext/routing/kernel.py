"""Fits an RBF SVM with given settings, while the distances between all rows fit in memory."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.solvers import SOLVERS
from swarmtext.routing.svm import KernelSvm, Machine
from swarmtext.routing.tuning import SEARCH_TOLERANCE

_FEW_ROWS = 4000


class Fit(NamedTuple):
    machine: Machine
    converged: bool
    place: str  # where it was solved, in words


class KernelFitter:
    method = KernelSvm.kind

    def __init__(self, rows: TrainingSet, solver: str, final_solver: str | None = None) -> None:
        self.rows, self.solver, self.final_solver = rows, solver, final_solver or solver
        # A held-out score understates a model of all rows, most of all when they are few.
        self.audit_folds = 20 if len(rows) <= _FEW_ROWS else 10

    def held_out(self, parameters: Parameters, fold: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Decision values of the rows in the ascending `folds`, each from a fit on all other folds."""
        solver = SOLVERS[self.solver](self.rows, fold != folds[:, None])
        (solution,) = solver.solve([parameters], tolerance=SEARCH_TOLERANCE)
        rows = np.flatnonzero(np.isin(fold, folds))
        values = self.rows.backend.to_host(solution.values)[:, np.searchsorted(folds, fold[rows]), rows].T
        return values + parameters.offsets(self.rows.sizes)

    def fit(self, parameters: Parameters) -> Fit:
        rows, to_host = self.rows, self.rows.backend.to_host
        solver = SOLVERS[self.final_solver](rows, np.ones((1, len(rows)), bool))
        (solution,) = solver.solve([parameters])
        multipliers = to_host(solution.multipliers)[:, 0].T
        used = np.flatnonzero(multipliers.any(axis=1))
        support = [view[used].tocsc() if sparse.issparse(view) else view[used] for view in rows.views]
        bias = to_host(solution.bias)[:, 0] + parameters.offsets(rows.sizes)
        machine = KernelSvm(support, parameters.gammas, multipliers[used], bias, rows.unit_length)
        return Fit(machine, solution.converged, solver.place)
