"""How good a trial's held-out decision values are."""

from typing import Any

import numpy as np

from swarmtext.backends.base import Array
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE, class_rates
from swarmtext.routing.problem import TrainingSet

METRICS = ("macro_f1", "accuracy", "macro_precision", "macro_recall")
# The width of a soft vote, as a share of the mean lead of the winning class.
_SOFTNESS = 0.1


def large_classes(rows: TrainingSet, among: Any = slice(None)) -> np.ndarray:
    """Which classes have enough unrelated rows to be judged."""
    members = rows.targets.members[rows.classes[among]].tocoo()
    pairs = np.unique(np.stack([members.col, rows.groups[among][members.row]]), axis=1)
    return np.bincount(pairs[0], minlength=members.shape[1]) >= LEAST_ROWS_TO_JUDGE


def judged_classes(rows: TrainingSet, among: Any = slice(None)) -> np.ndarray:
    """The classes that a search tunes for: the large ones or, if there are under two, all that are present."""
    large = large_classes(rows, among)
    return large if large.sum() >= 2 else rows.targets.members[rows.classes[among]].getnnz(axis=0) > 0


class Fitness:
    """A metric of the rows in `among`, over the judged classes, on the device.

    With `soft`, a row that is nearly a tie gives part of its vote to each class. Plain counts jump whenever such a
    row flips, and a search would chase those jumps, which say nothing about new rows.
    """

    def __init__(
        self, metric: str, rows: TrainingSet, among: Any, soft: bool, judged: np.ndarray | None = None
    ) -> None:
        self.metric, self.soft, self.xp, self.targets = metric, soft, rows.backend.xp, rows.targets
        judged = judged_classes(rows, among) if judged is None else judged
        members = rows.targets.members[rows.classes[among]]
        kept = np.flatnonzero(members @ judged)
        weights = (rows.weights * rows.stands_for)[among].astype(np.float32)
        self.rows, self.judged, self.truth, self.weights = map(
            rows.backend.to_device,
            (
                kept,
                np.flatnonzero(judged),
                members[kept].toarray(),
                weights[kept, None],
            ),
        )
        self.given = members[kept].nnz

    def __call__(self, values: Array) -> Array:
        """`values` is (trials, rows, problems), and the result has a score for each trial."""
        xp, several = self.xp, self.targets.scheme.several
        values = self.targets.class_values(values[:, self.rows], xp)
        votes = self._set_votes(values) if several else self._votes(values)
        if self.metric == "accuracy":
            right = xp.where(self.truth, votes, 1 - votes).prod(axis=2) if several else (votes * self.truth).sum(axis=2)
            return (right * self.weights[:, 0]).sum(axis=1, dtype=xp.float64) / self.weights.sum()
        votes = votes * self.weights
        counts = (votes * self.truth, votes, self.truth[None] * self.weights)
        rates = class_rates(*(count.sum(axis=1, dtype=xp.float64) for count in counts))
        return rates[self.metric.removeprefix("macro_")][:, self.judged].mean(axis=1)

    def _votes(self, values: Array) -> Array:
        xp = self.xp
        votes = values.argmax(axis=2)[:, :, None] == xp.arange(values.shape[2])
        if not self.soft:
            return votes
        behind = values - values.max(axis=2, keepdims=True)
        lead = -xp.maximum(xp.where(votes, -xp.inf, behind).max(axis=2), -10).mean(axis=1)
        votes = xp.exp(behind / xp.maximum(_SOFTNESS * lead, 1e-9)[:, None, None])
        return votes / votes.sum(axis=2, keepdims=True)

    def _set_votes(self, values: Array) -> Array:
        """The judge will place the boundary, so here it lies where as many classes are given as the rows have."""
        xp, values = self.xp, self.xp.maximum(values, -10)
        flat, at = values.reshape(len(values), -1), values[0].size - self.given
        ahead = values - xp.partition(flat, at, axis=1)[:, at, None, None]
        if not self.soft:
            return (ahead >= 0).astype(xp.float32)
        width = xp.maximum(_SOFTNESS * ahead.max(axis=2).mean(axis=1), 1e-9)
        return (1 + xp.tanh(ahead / (2 * width[:, None, None]))) / 2
