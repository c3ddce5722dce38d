"""How labels become two-sided problems, and how the classes' probabilities become labels again.

A label is what one row has: a class, a path or a set. A class is what gets a probability, which for sets is a single
member. A problem is what an SVM solves: a class against the rest or, with levels, also a broader branch.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.files.label_scheme import ONE_CLASS, LabelScheme
from swarmtext.routing.confidence import fit_inverse_temperature, probabilities

Ranked = list[list[tuple[Any, float]]]
MOST_FLIPPED = 8  # the other likely sets differ from the likeliest in these many most doubtful classes


class Targets:
    """One class a row."""

    def __init__(self, labels: Sequence[Any], scheme: LabelScheme = ONE_CLASS) -> None:
        self.labels = self.classes = list(labels)
        self.scheme = scheme

    @cached_property
    def members(self) -> sparse.csr_matrix:
        """Shape (labels, classes), bool."""
        return sparse.identity(len(self.labels), bool, "csr")

    @cached_property
    def problems(self) -> sparse.csr_matrix:
        """Shape (labels, problems), bool. The classes are the first problems."""
        return self.members

    def class_values(self, values: Array, xp: Any = np) -> Array:
        """From the problems' decision values, along the last axis."""
        return values

    def ranked(self, chances: np.ndarray, top: int) -> Ranked:
        """Each row's likeliest labels, with their probabilities."""
        order = chances.argmax(axis=1)[:, None] if top == 1 else np.argsort(-chances, axis=1, kind="stable")[:, :top]
        rows = zip(order.tolist(), np.take_along_axis(chances, order, axis=1).tolist(), strict=True)
        return [[(self.classes[at], chance) for at, chance in zip(*row, strict=True)] for row in rows]

    def chance_of(self, chances: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Of each row's own label, given by its place."""
        return chances[np.arange(len(labels)), labels]

    def classes_of(self, label: Any) -> list[Any]:
        return [label]

    def fit_levels(self, chances: np.ndarray, labels: np.ndarray) -> list[float]:
        """An inverse temperature for each level but the last, from held-out rows."""
        return []

    def doubtful_level(self, chances: np.ndarray, threshold: float, inverse_temperatures: list[float]) -> list[str]:
        return [""] * len(chances)


class Paths(Targets):
    """The classes are the paths that occur in training. Each also counts the branches that it lies on."""

    def __init__(self, labels: Sequence[str], scheme: LabelScheme) -> None:
        super().__init__(labels, scheme)
        depth, places = len(scheme.levels) - 1, dict[str, int]()
        above = [scheme.classes(label)[:depth] for label in labels]
        # Shape (classes, levels - 1). A path that stops early repeats its last branch.
        self._branches = len(labels) + np.array(
            [[places.setdefault(own[min(at, len(own) - 1)], len(places)) for at in range(depth)] for own in above]
        )

    @cached_property
    def problems(self) -> sparse.csr_matrix:
        return _marks(np.column_stack([np.arange(len(self.labels)), self._branches]).tolist())

    def class_values(self, values: Array, xp: Any = np) -> Array:
        total = sum((values[..., xp.asarray(level)] for level in self._branches.T), values[..., : len(self.classes)])
        return total / len(self.scheme.levels)

    def fit_levels(self, chances: np.ndarray, labels: np.ndarray) -> list[float]:
        """A doubtful last level flattens all paths' probabilities, so their plain sum understates a branch's."""
        return [fit_inverse_temperature(values, branch_of[labels]) for values, branch_of in self._by_level(chances)]

    def doubtful_level(self, chances: np.ndarray, threshold: float, inverse_temperatures: list[float]) -> list[str]:
        """The broadest level at which the likeliest path's branch falls short of the threshold."""
        rows, winners = np.arange(len(chances)), chances.argmax(axis=1)
        sure = [
            probabilities(values, inverse_temperature)[rows, branch_of[winners]] >= threshold
            for (values, branch_of), inverse_temperature in zip(
                self._by_level(chances), inverse_temperatures, strict=True
            )
        ]
        return [self.scheme.levels[level] for level in np.cumprod(sure, axis=0).sum(axis=0).tolist()]

    def _by_level(self, chances: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The logarithms of each level's branches' probabilities, and each path's branch among them."""
        sums = np.log(np.maximum(chances @ self.problems, 1e-300))
        for level in self._branches.T:
            branches, branch_of = np.unique(level, return_inverse=True)
            yield sums[:, branches], branch_of


class Sets(Targets):
    """Each class is present or not, independently of the others, except that a set is never empty."""

    def __init__(self, labels: Sequence[str], scheme: LabelScheme) -> None:
        super().__init__(labels, scheme)
        self.classes = sorted({name for label in labels for name in scheme.split(label)})

    @cached_property
    def members(self) -> sparse.csr_matrix:
        place = {name: at for at, name in enumerate(self.classes)}
        return _marks([[place[name] for name in self.classes_of(label)] for label in self.labels])

    def ranked(self, chances: np.ndarray, top: int) -> Ranked:
        chosen, rows = chances >= 0.5, np.arange(len(chances))[:, None]
        count = 1 if top == 1 else min(MOST_FLIPPED, len(self.classes))
        flips = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
        doubtful = np.argsort(np.abs(chances - 0.5), axis=1, kind="stable")[:, :count]
        costs = np.abs(np.log(chances[rows, doubtful] / (1 - chances[rows, doubtful])))
        changes = (1 - 2 * chosen[rows, doubtful]) @ flips.T
        odds = np.exp(-costs @ flips.T) * (chosen.sum(axis=1, keepdims=True) + changes > 0)
        odds *= self._chance(chances, chosen)[:, None]
        ranked: Ranked = [[] for _ in chances]
        for flip in np.argsort(-odds, axis=1, kind="stable")[:, :top].T:
            sets = chosen.copy()
            sets[rows, doubtful] ^= flips[flip]
            for row, present, chance in zip(ranked, sets, odds[rows[:, 0], flip].tolist(), strict=True):
                if names := [self.classes[at] for at in np.flatnonzero(present)]:
                    row.append((self.scheme.join(names), min(chance, 1.0)))
        return ranked

    def chance_of(self, chances: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return self._chance(chances, self.members[labels].toarray())

    def classes_of(self, label: str) -> list[str]:
        return self.scheme.split(label)

    @staticmethod
    def _chance(chances: np.ndarray, present: np.ndarray) -> np.ndarray:
        return np.where(present, chances, 1 - chances).prod(axis=1) / -np.expm1(np.log1p(-chances).sum(axis=1))


def targets_of(labels: Sequence[Any], scheme: LabelScheme) -> Targets:
    """`labels` are distinct. A router's classes give the same classes and problems as its training labels."""
    return (Sets if scheme.several else Paths if scheme.levels else Targets)(labels, scheme)


def _marks(rows: list[list[int]]) -> sparse.csr_matrix:
    starts, columns = np.cumsum([0, *map(len, rows)]), [column for row in rows for column in row]
    marks = sparse.csr_matrix((np.ones(len(columns), bool), columns, starts))
    marks.sum_duplicates()
    return marks
