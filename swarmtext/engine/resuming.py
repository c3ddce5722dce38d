"""Checkpoints of a search. A seeded optimiser that is told the stored scores retraces its steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import numpy as np

from swarmtext.backends.base import Array, Backend
from swarmtext.engine.search import Objective
from swarmtext.engine.watch import Watch

SECONDS_BETWEEN_CHECKPOINTS = 0.5  # writing one takes longer than scoring a small generation


@contextmanager
def resumable(fitness: Objective, watch: Watch, backend: Backend) -> Iterator[Objective]:
    if watch.checkpoints is None:
        yield fitness
    else:
        yield (journal := _Journal(fitness, watch, backend))
        journal.save()


class _Journal:
    """Stores the scores of runs of generations, each under the number of its first, and replays those that it finds."""

    def __init__(self, fitness: Objective, watch: Watch, backend: Backend) -> None:
        self.fitness, self.watch, self.backend = fitness, watch, backend
        self.generation, self.due, self.replayed, self.dimensions = 0, 0.0, np.empty(0), 0
        self.unsaved: list[np.ndarray] = []

    def __call__(self, candidates: Array) -> Array:
        self.dimensions = candidates.shape[1]
        if not (self.unsaved or len(self.replayed)) and (stored := self.watch.recall(self._key())):
            self.replayed = stored["scores"]
        self.generation += 1
        if len(self.replayed):
            known, self.replayed = np.split(self.replayed, [len(candidates)])
            return known
        scores = self.fitness(candidates)
        self.unsaved.append(self.backend.to_host(scores))
        if monotonic() >= self.due:
            self.save()
        return scores

    def save(self) -> None:
        if self.unsaved:
            self.watch.store(self._key(), {"scores": np.concatenate(self.unsaved)})
        self.unsaved, self.due = [], monotonic() + SECONDS_BETWEEN_CHECKPOINTS

    def _key(self) -> str:
        # With less free memory a run may search a smaller problem, to which these scores do not apply.
        return f"scores {self.generation - len(self.unsaved)} in {self.dimensions} dimensions"
