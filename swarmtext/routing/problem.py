"""What a solver is asked: labelled rows in folds, and the settings to try on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend, squared_lengths
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE
from swarmtext.routing.pool import Pool
from swarmtext.routing.targets import Targets

_TIE = 2e-3


class Parameters(NamedTuple):
    C: float
    gamma: float
    view_weights: tuple[float, ...] = (1.0,)  # they sum to one
    class_weight_exponent: float = 0.0  # 0 leaves the classes as they are, and 1 balances them
    rare_class_lift: float = 0.0  # added to a class's decision value for each factor of e that it is rarer
    profile_weight: float = 0.0  # of the class profiles' values, beside the SVM's

    @property
    def gammas(self) -> np.ndarray:
        return (self.gamma * np.array(self.view_weights)).astype(np.float32)

    def scalars(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "view_weights"}

    def costs(self, rows: "TrainingSet") -> np.ndarray:
        """Each problem's box, for the rest and for the class itself, shape (problems, 2)."""
        total, sizes = rows.sizes.sum(), rows.problem_sizes
        sides = np.maximum(np.stack([total - sizes, sizes], axis=1), 1)
        return (self.C * (total / (2 * sides)) ** self.class_weight_exponent).astype(np.float32)

    def offsets(self, rows: "TrainingSet") -> np.ndarray:
        """What each problem adds to its decision value. A tie goes to the larger class, and not to rounding noise."""
        sizes = rows.problem_sizes
        lift = self.rare_class_lift * np.log(sizes.max() / np.clip(sizes, LEAST_ROWS_TO_JUDGE, None))
        return (lift + _TIE * sizes / sizes.max()).astype(np.float32)


@dataclass(frozen=True)
class TrainingSet:
    """Labelled rows. `views` are host matrices, and `classes` are places among the distinct labels.

    With `unit_length`, a shorter row counts as having the rest of its length in a direction of its own.
    """

    views: Sequence[Any]
    classes: np.ndarray
    groups: np.ndarray  # a fold never parts the rows of one
    sizes: np.ndarray  # of the labels, for the classes' weights
    backend: Backend
    unit_length: bool = True
    typical_distance: float = 2.0  # squared; it sets the scale of gamma
    given_targets: Targets | None = None  # by default, a row has one class
    given_weights: np.ndarray | None = None  # and a weight of one
    pool: Pool | None = None
    given_stands_for: np.ndarray | None = None

    @classmethod
    def of_matrix(cls, matrix: Any, classes: np.ndarray, groups: np.ndarray, backend: Backend) -> Self:
        variance = float(squared_lengths(matrix).mean() - np.square(matrix.mean(axis=0)).sum())
        return cls([matrix], classes, groups, np.bincount(classes), backend, False, max(2 * variance, 1e-12))

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def targets(self) -> Targets:
        return self.given_targets or Targets(range(len(self.sizes)))

    @cached_property
    def weights(self) -> np.ndarray:
        return np.ones(len(self), np.float32) if self.given_weights is None else self.given_weights

    @cached_property
    def stands_for(self) -> np.ndarray:
        """How much each row counts in a score. It differs where the labelled rows are unlike the rest of the input."""
        return np.ones(len(self)) if self.given_stands_for is None else self.given_stands_for

    @cached_property
    def members(self) -> sparse.csr_matrix:
        """Shape (problems, rows), bool."""
        return self.targets.problems[self.classes].T.tocsr()

    @cached_property
    def problem_sizes(self) -> np.ndarray:
        return self.sizes @ self.targets.problems

    @property
    def problem_count(self) -> int:
        return len(self.problem_sizes)

    @cached_property
    def distances(self) -> Array:
        """Squared distances on the device, shape (views, rows, rows). Every trial, fold and class shares them."""
        xp = self.backend.xp
        distances = xp.empty((len(self.views), len(self), len(self)), xp.float32)
        for view, out in zip(self.views, distances, strict=True):
            self.fill_distances([view], [1.0], out)
        return distances

    def fill_distances(self, views: Sequence[Any], weights: Sequence[float], out: Array) -> None:
        lengths = np.ones((len(views), len(self))) if self.unit_length else list(map(squared_lengths, views))
        self.backend.fill_distances(views, weights, np.dot(weights, lengths).astype(np.float32), out)

    def subset(self, rows: np.ndarray) -> Self:
        """`rows` ascend."""
        if len(rows) == len(self):
            return self
        classes = self.classes[rows]
        views, sizes = [view[rows] for view in self.views], np.bincount(classes, minlength=len(self.sizes))
        own: dict[str, Any] = {"classes": classes, "groups": self.groups[rows], "given_weights": self.weights[rows]}
        own |= {"given_stands_for": self.stands_for[rows], "pool": self.pool and self.pool.given(rows)}
        return replace(self, views=views, sizes=sizes, **own)


def squared_distances(left: Any, right: Any, backend: Backend, unit_length: bool) -> Array:
    """Between the rows of two host matrices, on the device."""
    distances = backend.products(left, right)
    distances *= -2
    if unit_length:
        distances += 2
    else:
        lengths = [backend.to_device(squared_lengths(side).astype(np.float32)) for side in (left, right)]
        distances += lengths[0][:, None] + lengths[1]  # summed first, so that either order rounds alike
    return backend.xp.maximum(distances, 0, out=distances)
