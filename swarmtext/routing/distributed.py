"""A solver that shares each generation's trials out among workers."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarmtext.backends.base import Array, SvmSolution
from swarmtext.remote.connection import WorkerContext, Workers
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.solvers import SOLVERS, Solver, Start


@dataclass
class _Search:
    """All but the views of the whole corpus, which a worker gets once for every search on them."""

    key: str
    solver: str
    chosen: np.ndarray
    rows: TrainingSet  # the chosen ones, without views, distances or a backend
    training: np.ndarray

    def open(self, context: WorkerContext) -> Solver:
        rows = replace(self.rows, views=[view[self.chosen] for view in context.shared], backend=context.backend)
        return SOLVERS[self.solver](rows, self.training)


_Share = tuple[_Search, Sequence[Parameters], Sequence[Start | None], float]


class DistributedSolver(Solver):
    """Solves for `local.rows`, the `chosen` rows of `whole`, as `local` would. No trial depends on its batch."""

    def __init__(self, local: Solver, whole: TrainingSet, chosen: np.ndarray, workers: Workers) -> None:
        super().__init__(local.rows, local.training)
        bare = replace(local.rows, views=[], known_distances=None, backend=None)  # type: ignore[arg-type]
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
