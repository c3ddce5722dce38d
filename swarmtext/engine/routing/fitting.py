"""Fits an RBF SVM with given settings, while the distances between all rows fit in memory."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.engine.routing.machines import KernelMachine, Machine
from swarmtext.engine.routing.problem import Parameters, Rows
from swarmtext.engine.routing.solvers import SOLVERS

MOST_KERNEL_ROWS = 16_000
_FEW_ROWS = 4000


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
