"""How good a trial's held-out decision values are."""

from typing import Any

import numpy as np

from swarmtext.backends.base import Array, Backend
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE, class_rates
from swarmtext.routing.problem import TrainingSet

METRICS = ("macro_f1", "accuracy", "macro_precision", "macro_recall")
# The width of a soft vote, as a share of the mean lead of the winning class.
_SOFTNESS = 0.1


def large_classes(rows: TrainingSet, among: Any = slice(None)) -> np.ndarray:
    """Which classes have enough unrelated rows to be judged."""
    pairs = np.unique(np.stack([rows.classes[among], rows.groups[among]]), axis=1)
    return np.bincount(pairs[0], minlength=rows.class_count) >= LEAST_ROWS_TO_JUDGE


def judged_classes(rows: TrainingSet, among: Any = slice(None)) -> np.ndarray:
    """The classes that a search tunes for: the large ones or, if there are under two, all that are present."""
    large = large_classes(rows, among)
    return large if large.sum() >= 2 else np.bincount(rows.classes[among], minlength=rows.class_count) > 0


class Fitness:
    """A metric over the judged classes, on the device.

    With `soft`, a row that is nearly a tie gives part of its vote to each class. Plain counts jump whenever such a
    row flips, and a search would chase those jumps, which say nothing about new rows.
    """

    def __init__(self, metric: str, classes: np.ndarray, judged: np.ndarray, backend: Backend, soft: bool) -> None:
        self.metric, self.soft, self.xp = metric, soft, backend.xp
        rows = np.flatnonzero(judged[classes])
        self.rows, self.judged = backend.to_device(rows), backend.to_device(np.flatnonzero(judged))
        self.truth = backend.to_device(classes[rows, None] == np.arange(len(judged)))

    def __call__(self, values: Array) -> Array:
        """`values` is (trials, rows, classes), and the result has a score for each trial."""
        xp, values = self.xp, values[:, self.rows]
        votes = values.argmax(axis=2)[:, :, None] == xp.arange(values.shape[2])
        if self.soft:
            behind = values - values.max(axis=2, keepdims=True)
            lead = -xp.maximum(xp.where(votes, -xp.inf, behind).max(axis=2), -10).mean(axis=1)
            votes = xp.exp(behind / xp.maximum(_SOFTNESS * lead, 1e-9)[:, None, None])
            votes /= votes.sum(axis=2, keepdims=True)
        hits = (votes * self.truth).sum(axis=1, dtype=xp.float64)
        if self.metric == "accuracy":
            return hits.sum(axis=1) / len(self.truth)
        rates = class_rates(hits, votes.sum(axis=1, dtype=xp.float64), self.truth.sum(axis=0))
        return rates[self.metric.removeprefix("macro_")][:, self.judged].mean(axis=1)
