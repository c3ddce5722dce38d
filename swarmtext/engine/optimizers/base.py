"""What every optimiser shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

Array = Any  # a NumPy or a CuPy array


class Optimizer(ABC):
    """Maximises a batched objective over bit masks (`binary`) or over the unit cube.

    `start` holds the first candidates, one a row; the rest of the first population is random.
    `paper` selects the settings of the paper that the optimiser is compared in.
    """

    binary: ClassVar[bool] = False
    # Whoever runs an optimiser may put `Backend.fused` here.
    fused: Callable[[Callable[..., Array]], Callable[..., Array]] = staticmethod(lambda function: function)

    def __init__(
        self,
        dimensions: int,
        population: int,
        iterations: int,
        *,
        seed: int = 0,
        xp: ModuleType = np,
        start: Array | None = None,
        paper: bool = False,
    ) -> None:
        self.dimensions = dimensions
        self.population = population
        self.iterations = iterations
        self.seed = seed
        self.xp = xp
        self.start = start
        self.paper = paper
        self.rng = xp.random.default_rng(seed)
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Sets up the state for the first `ask`."""

    @abstractmethod
    def ask(self) -> Array:
        """The next candidates, shape (any number, dimensions): booleans, or floats in [0, 1]."""

    @abstractmethod
    def tell(self, scores: Array) -> None:
        """Takes the scores of the last `ask`. Higher is better, and a failed candidate has minus infinity."""

    def first_population(self) -> Array:
        candidates = self.rng.random((self.population, self.dimensions))
        if self.binary:
            candidates = candidates < 0.5
        if self.start is not None:
            given = self.xp.asarray(self.start)[: self.population]
            candidates[: len(given)] = given
        return candidates
