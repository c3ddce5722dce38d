"""Runs a cell's search, and keeps what it tried and how long it took."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from swarmtext.backends.base import Array, Backend
from swarmtext.compare.cells import Cell, Outcome
from swarmtext.engine.search import Generation, Objective, search
from swarmtext.engine.settings import Swarm
from swarmtext.errors import InputError

CONVERGED_SHARE = 0.99  # a search has converged once it has made this share of its whole gain


class Stopwatch:
    def __init__(self) -> None:
        self._wall, self._processor = time.perf_counter(), time.process_time()

    def read(self) -> dict[str, float]:
        return {"seconds": time.perf_counter() - self._wall, "cpu_seconds": time.process_time() - self._processor}


class Recorder:
    def __init__(self, cell: Cell, backend: Backend) -> None:
        self.cell, self.backend = cell, backend
        self.history: list[Generation] = []
        self.batches: dict[str, list[Array]] = defaultdict(list)

    def search(
        self, preset: Swarm, dimensions: int, objective: Objective, describe: Callable[[Array], Mapping[str, Array]]
    ) -> Array:
        """The best candidate. `describe` gives the columns of trials.csv for a batch."""
        settings, xp, binary = self.cell.settings, self.backend.xp, preset.optimizer.binary
        # Folds get different seeds: with one seed, every fold would start from the same lucky or unlucky points.
        seed = (self.cell.seed + (self.cell.fold << 16)) % 2**32
        swarm = Swarm(self.cell.method.optimizer(binary), settings.population, settings.iterations, seed, preset.paper)

        def recorded(candidates: Array) -> Array:
            self._check_bounds(candidates, dimensions, binary)
            scores = xp.array(objective(candidates), dtype=xp.float64)
            for name, column in {"fitness": scores, **describe(candidates)}.items():
                self.batches[name].append(xp.asarray(column))
            return scores

        result = search(swarm.launch(dimensions, self.backend), recorded, evaluations=settings.evaluations)
        if not np.isfinite(result.score):
            raise InputError(f"The best fitness of {self.cell.method.name} was {result.score}. It must be finite.")
        self.history = result.history
        return result.best

    def _check_bounds(self, candidates: Array, dimensions: int, binary: bool) -> None:
        """A user's optimiser is held to the same bounds as the others."""
        shaped = getattr(candidates, "shape", ())[1:] == (dimensions,) and len(candidates) > 0
        if not (shaped and (candidates.dtype == bool if binary else ((candidates >= 0) & (candidates <= 1)).all())):
            raise InputError(
                f"{self.cell.method.name}.ask() must give an array of one row or more, "
                f"each of {dimensions} {'booleans' if binary else 'numbers from 0 to 1'}."
            )

    def outcome(self, values: dict[str, Any], predicted: np.ndarray, rows: Any = slice(None)) -> Outcome:
        """`predicted` is for those `rows` of the dataset."""
        xp, to_host = self.backend.xp, self.backend.to_host
        trials = {name: to_host(xp.concatenate(batches)) for name, batches in self.batches.items()}
        values = values | (convergence(self.history) if self.history else {})
        return Outcome(values, self.cell.dataset.labels[rows], predicted, self.history, trials)


def convergence(history: list[Generation]) -> dict[str, float]:
    """The best fitness, and how soon the search came close to it."""
    scored = [generation for generation in history if np.isfinite(generation.best)]
    first, last = scored[0].best, scored[-1].best
    converged = next(row for row in scored if row.best - first >= CONVERGED_SHARE * (last - first))
    return {
        "fitness": last,
        "evaluations": history[-1].evaluations,
        "iterations_to_converge": converged.iteration,
        "evaluations_to_converge": converged.evaluations,
    }
