"""What a solver is asked: labelled rows in folds, and the settings to try on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from swarmtext.backends.base import Array, Backend
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE
from swarmtext.text.counts import squared_lengths

_TIE = 2e-3
_ROWS_A_BAND = 2000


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

    def costs(self, sizes: np.ndarray) -> np.ndarray:
        """Each class's problem's box, for the rest and for the class itself, shape (classes, 2)."""
        sides = np.maximum(np.stack([sizes.sum() - sizes, sizes], axis=1), 1)
        return (self.C * (sizes.sum() / (2 * sides)) ** self.class_weight_exponent).astype(np.float32)

    def offsets(self, sizes: np.ndarray) -> np.ndarray:
        """What each class adds to its decision value. A tie goes to the larger class, and not to rounding noise."""
        lift = self.rare_class_lift * np.log(sizes.max() / np.clip(sizes, LEAST_ROWS_TO_JUDGE, None))
        return (lift + _TIE * sizes / sizes.max()).astype(np.float32)


@dataclass
class TrainingSet:
    """Labelled rows. `views` are host matrices, and `classes` count from 0 to `class_count` - 1.

    With `unit_length`, a shorter row counts as having the rest of its length in a direction of its own.
    """

    views: Sequence[Any]
    classes: np.ndarray
    class_count: int
    backend: Backend
    unit_length: bool = False

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.classes, minlength=self.class_count)

    @cached_property
    def spread(self) -> float:
        """A typical squared distance, which sets the scale of gamma."""
        if self.unit_length:
            return 2.0
        variances = [squared_lengths(view).mean() - np.square(view.mean(axis=0)).sum() for view in self.views]
        return max(2 * float(np.mean(variances)), 1e-12)

    @cached_property
    def distances(self) -> Array:
        """Squared distances on the device, shape (views, rows, rows). Every trial, fold and class shares them."""
        xp, count = self.backend.xp, len(self)
        distances = xp.empty((len(self.views), count, count), xp.float32)
        edges = np.linspace(0, count, 1 + max(1, count // _ROWS_A_BAND)).astype(int).tolist()
        for view, out in zip(self.views, distances, strict=True):
            # Each band of rows stops at the diagonal, and is mirrored above it.
            for first, last in pairwise(edges):
                out[first:last, :last] = squared_distances(
                    view[first:last], view[:last], self.backend, self.unit_length
                )
                out[:first, first:last] = out[first:last, :first].T
            xp.fill_diagonal(out, 0)
        return distances

    def subset(self, rows: np.ndarray) -> "TrainingSet":
        if len(rows) == len(self):
            return self
        part = TrainingSet([view[rows] for view in self.views], self.classes[rows], self.class_count, self.backend)
        part.unit_length, part.spread = self.unit_length, self.spread
        if "distances" in vars(self):
            chosen = self.backend.to_device(rows)
            part.distances = self.backend.xp.stack([view[chosen[:, None], chosen] for view in self.distances])
        return part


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
