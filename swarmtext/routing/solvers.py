"""The SVM solvers, behind one interface: the backend's own, the library's, and either of them on Dask workers."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from swarmtext.backends.base import Array, SvmSolution, SvmTrial
from swarmtext.remote.connection import WorkerContext, Workers
from swarmtext.routing.problem import Parameters, TrainingSet

TOLERANCE, SEARCH_TOLERANCE = 1e-3, 1e-2
STEPS_PER_ROW = 1000


class Start(NamedTuple):
    """A solved trial to start from."""

    parameters: Parameters
    multipliers: Array


class Solver(ABC):
    """Solves each class against the rest, in every fold. `training` is (folds, rows) bool, on the host.

    With a `kernel`, every trial has that one, and the rows' distances are not needed.
    """

    name: str

    def __init__(
        self, rows: TrainingSet, training: np.ndarray, steps_per_row: int = STEPS_PER_ROW, kernel: Array | None = None
    ) -> None:
        self.rows, self.training, self.steps_per_row = rows, training, steps_per_row
        self.backend, self.kernel = rows.backend, kernel
        self.own = rows.members.toarray()
        self.members = np.stack([self.own[:, fold].sum(axis=1) for fold in training], axis=1)  # (classes, folds)

    def solve(
        self, trials: Sequence[Parameters], starts: Sequence[Start | None] | None = None, tolerance: float = TOLERANCE
    ) -> list[SvmSolution]:
        xp = self.backend.xp
        solutions = self._solve(trials, starts or [None] * len(trials), tolerance)
        # A class with no row in a training fold must never win there, and a class with every row always does.
        absent, alone = self.members == 0, self.members == self.training.sum(axis=1)
        if absent.any():
            fixed = self.backend.to_device(absent | alone)
            bias = self.backend.to_device(np.where(absent, -np.inf, 1).astype(np.float32))
            for solution in solutions:
                solution.bias = xp.where(fixed, bias, solution.bias)
                solution.values = xp.where(fixed[:, :, None], bias[:, :, None], solution.values)
        return solutions

    @property
    @abstractmethod
    def ran_on(self) -> str:
        """Where the trials run, in words."""

    @abstractmethod
    def _solve(
        self, trials: Sequence[Parameters], starts: Sequence[Start | None], tolerance: float
    ) -> list[SvmSolution]: ...


class BatchedSolver(Solver):
    """The backend's own solver, which takes a whole generation at once."""

    name = "batched"

    @property
    def ran_on(self) -> str:
        return f"the batched solver on the {self.backend.name.upper()}"

    def _solve(
        self, trials: Sequence[Parameters], starts: Sequence[Start | None], tolerance: float
    ) -> list[SvmSolution]:
        to_device = self.backend.to_device

        def pose(trial: Parameters, start: Start | None) -> SvmTrial:
            return SvmTrial(trial.gammas, trial.costs(self.rows), start and self._adapt(start, trial), self.kernel)

        batch = self.backend.map(lambda pair: pose(*pair), zip(trials, starts, strict=True))
        distances = self.rows.distances if self.kernel is None else None
        own, training = to_device(self.own), to_device(self.training * self.rows.weights)
        return self.backend.solve_svms(distances, own, training, batch, tolerance, self.steps_per_row)

    def _adapt(self, start: Start, trial: Parameters) -> Array:
        """The start's multipliers, scaled to the trial's kernel, inside its boxes and summing to zero."""
        xp, to_device = self.backend.xp, self.backend.to_device
        costs = to_device(trial.costs(self.rows))[:, :, None, None] * to_device(self.rows.weights)
        # The kernel varies by about 1 - exp(-gamma * distance), and free multipliers go as the inverse of that.
        distance = self.rows.typical_distance
        ratio = float(np.expm1(-distance * start.parameters.gamma) / np.expm1(-distance * trial.gamma))
        scaled = start.multipliers * ratio
        positive, negative = xp.clip(scaled, 0, costs[:, 1]), xp.clip(scaled, -costs[:, 0], 0)
        # Clipping breaks the zero sum, so the heavier sign is scaled down to match the lighter.
        up, down = positive.sum(axis=2, keepdims=True), -negative.sum(axis=2, keepdims=True)
        shared = xp.minimum(up, down)
        positive *= shared / xp.maximum(up, 1e-30)
        negative *= shared / xp.maximum(down, 1e-30)
        return positive + negative


class LibrarySolver(Solver):
    """cuML's `SVC` or scikit-learn's, one problem at a time. Neither takes a warm start."""

    name = "library"

    @property
    def ran_on(self) -> str:
        return self.backend.library

    def _solve(
        self, trials: Sequence[Parameters], starts: Sequence[Start | None], tolerance: float
    ) -> list[SvmSolution]:
        return [self._solve_trial(trial, tolerance) for trial in trials]

    def _solve_trial(self, trial: Parameters, tolerance: float) -> SvmSolution:
        backend, kernel = self.backend, self.kernel
        if kernel is None:
            kernel = backend.xp.empty_like(self.rows.distances[0])
            backend.fill_kernel(self.rows.distances, trial.gammas, kernel)
        multipliers = np.zeros((*self.members.shape, len(self.rows)), np.float32)
        bias, converged = np.zeros(self.members.shape, np.float32), True
        for fold, training in enumerate(self.training):
            rows = np.flatnonzero(training)
            chosen = backend.to_device(rows)
            block = backend.to_library(kernel[chosen[:, None], chosen])
            for problem, (rest, own) in enumerate(trial.costs(self.rows).tolist()):
                if 0 < self.members[problem, fold] < len(rows):
                    edges = np.where(self.own[problem, rows], own, -rest) * self.rows.weights[rows]
                    fit = backend.fit_svc(block, edges, self.steps_per_row * len(rows), tolerance)
                    multipliers[problem, fold, rows[fit.support]], bias[problem, fold] = fit.multipliers, fit.bias
                    converged &= fit.converged
        on_device, offsets = backend.to_device(multipliers), backend.to_device(bias)
        values = (on_device.reshape(-1, len(self.rows)) @ kernel).reshape(on_device.shape) + offsets[:, :, None]
        return SvmSolution(on_device, offsets, values, converged)


SOLVERS: dict[str, type[Solver]] = {solver.name: solver for solver in (BatchedSolver, LibrarySolver)}


@dataclass
class _Search:
    """All but the views of the whole corpus, which a worker gets once for every search on them."""

    key: str
    solver: str
    chosen: np.ndarray
    rows: TrainingSet  # the chosen ones, without views or a backend
    training: np.ndarray

    def open(self, context: WorkerContext) -> Solver:
        rows = replace(self.rows, views=[view[self.chosen] for view in context.shared], backend=context.backend)
        return SOLVERS[self.solver](rows, self.training)


_Share = tuple[_Search, Sequence[Parameters], Sequence[Start | None], float]


class DistributedSolver(Solver):
    """Solves for `local.rows`, the `chosen` rows of `whole`, as `local` would. No trial depends on its batch."""

    def __init__(self, local: Solver, whole: TrainingSet, chosen: np.ndarray, workers: Workers) -> None:
        super().__init__(local.rows, local.training)
        bare = replace(local.rows, views=[], pool=None, backend=None)  # type: ignore[arg-type]
        self._search = _Search(secrets.token_hex(), local.name, chosen, bare, local.training)
        self._views, self._workers = whole.views, workers
        self._places: dict[str, str] = {}

    @property
    def ran_on(self) -> str:
        places = sorted(self._places.values())
        return " and ".join(
            f"{place}, on {places.count(place)} Dask worker{'s' * (places.count(place) > 1)}"
            for place in dict.fromkeys(places)
        )

    def _solve(
        self, trials: Sequence[Parameters], starts: Sequence[Start | None], tolerance: float
    ) -> list[SvmSolution]:
        count, on_host = min(self._workers.count(), len(trials)), _moved_starts(starts, self.backend.to_host)
        shares = [(self._search, trials[first::count], on_host[first::count], tolerance) for first in range(count)]
        solutions: dict[int, SvmSolution] = {}
        for finished in self._workers.map(_solve_share, self._views, shares):
            self._places[finished.worker], solved = finished.result
            solutions |= dict(zip(range(finished.position, len(trials), count), solved, strict=True))
        return [_moved(solutions[index], self.backend.to_device) for index in range(len(trials))]


def _solve_share(context: WorkerContext, share: _Share) -> tuple[str, list[SvmSolution]]:
    search, trials, starts, tolerance = share
    solver = context.keep(search.key, lambda: search.open(context))
    solutions = solver.solve(trials, _moved_starts(starts, context.backend.to_device), tolerance)
    return solver.ran_on, [_moved(solution, context.backend.to_host) for solution in solutions]


def _moved(solution: SvmSolution, move: Callable[[Array], Array]) -> SvmSolution:
    return SvmSolution(move(solution.multipliers), move(solution.bias), move(solution.values), solution.converged)


def _moved_starts(starts: Sequence[Start | None], move: Callable[[Array], Array]) -> list[Start | None]:
    return [start and start._replace(multipliers=move(start.multipliers)) for start in starts]
