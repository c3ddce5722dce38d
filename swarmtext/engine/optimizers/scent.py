"""Where the strong fruit flies search: a centre, a radius and a shape, all learnt from the better half of each swarm.

These are the rules of the matrix adaptation evolution strategy (Beyer and Sendhoff 2017), with uniform steps.
"""

import math
from types import ModuleType
from typing import Any

import numpy as np

from swarmtext.engine.optimizers.base import Array

_MOST_SHAPED = 300  # dimensions. A shape takes their square, in time and in evaluations.
_SMALLEST_STEP, _PATIENCE = 1e-13, 30


class Scent:
    LEAST_FLIES = 4

    def __init__(self, centre: Array, radius: float, flies: int, rng: Any, xp: ModuleType) -> None:
        self._centre, self._radius, self._flies, self._rng, self._xp = centre, radius, flies, rng, xp
        weights = math.log(flies // 2 + 0.5) - np.log(np.arange(1, flies // 2 + 1))
        self._weights, size = xp.asarray(weights / weights.sum()), len(centre)
        self._voices = voices = float(weights.sum() ** 2 / np.square(weights).sum())
        self._path, self._path_rate = xp.zeros(size), (voices + 2) / (size + voices + 5)
        self._line_rate = 2 / ((size + 1.3) ** 2 + voices)
        self._spread_rate = min(1 - self._line_rate, 2 * (voices - 2 + 1 / voices) / ((size + 2) ** 2 + voices))
        self._shape = xp.eye(size) if size <= _MOST_SHAPED else None
        self._best, self._idle = -math.inf, 0
        self.is_cold = False  # it leads nowhere better, so the swarm should scatter again

    def flies(self) -> Array:
        self._draws = math.sqrt(12) * (self._rng.random((self._flies, len(self._centre))) - 0.5)
        self._steps = self._draws if self._shape is None else self._draws @ self._shape
        return self._centre + self._radius * self._steps

    def learn(self, scores: Array) -> None:
        xp, rate, size = self._xp, self._path_rate, len(self._centre)
        better = xp.argsort(-scores)[: len(self._weights)]
        draws, steps = self._draws[better], self._steps[better]
        move = self._radius * (self._weights @ steps)
        self._centre = self._centre + move
        self._path = (1 - rate) * self._path + math.sqrt(self._voices * rate * (2 - rate)) * (self._weights @ draws)
        if self._shape is not None:
            line = xp.outer(self._line_rate / 2 * self._path, self._path @ self._shape)
            spread = (draws.T * (self._spread_rate / 2 * self._weights)) @ steps
            self._shape = (1 - (self._line_rate + self._spread_rate) / 2) * self._shape + line + spread
        # Moves that keep their direction make a long path, and widen the radius.
        length, moved, top = xp.stack([self._path @ self._path, move @ move, scores[better[0]]]).tolist()
        self._radius *= math.exp(min(rate / 2 * (length / size - 1), 1))
        if top == -math.inf:  # all failed, so their order says nothing. The place that worked is nearer.
            self._centre, self._radius = self._centre - move, self._radius / 2
        self._best, self._idle = (top, 0) if top > self._best else (self._best, self._idle + 1)
        self.is_cold = not _SMALLEST_STEP**2 < moved < 100 * size or self._idle > _PATIENCE + 2 * size
