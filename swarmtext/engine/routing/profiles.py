"""Class profiles: a second opinion that the flies blend into the SVM's decision values.

An SVM learns from the rows near a boundary, and a small class has few. Naive Bayes and the nearest centroid learn
from every row and make other mistakes. Both are linear in the n-gram weights, so one matrix holds their sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.engine.routing.problem import Rows
from swarmtext.text.counts import squared_lengths

_SCALE_STRIDE = 5


@dataclass
class Profiles:
    weights: sparse.csc_matrix  # (classes + 1, n-grams); the last row marks the n-grams that training saw
    baseline: np.ndarray  # what each unit of those n-grams adds to each class

    def values(self, views: Sequence[Any], backend: Backend) -> np.ndarray:
        sums = backend.to_host(backend.products(_ngrams(views), self.weights))
        values = sums[:, :-1] + sums[:, -1:] * self.baseline
        return values - values.mean(axis=1, keepdims=True)


class ProfileFitter:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.ngrams = rows, _ngrams(rows.views)
        # Each opinion is scaled so that, on held-out rows, its favourite stands a half above the mean class.
        held = np.arange(len(rows)) % _SCALE_STRIDE == 0
        leads = [part.values([self.ngrams[held]], rows.backend).max(axis=1).mean() for part in self._opinions(~held)]
        self.scales = [0.5 / float(lead) if lead > 1e-6 else 0.0 for lead in leads]

    def fit(self, training: np.ndarray, weight: float = 1.0) -> Profiles:
        """`training` marks the rows to learn from."""
        (bayes, centroids), (first, second) = self._opinions(training), self.scales
        weights = weight * (first * bayes.weights + second * centroids.weights)
        return Profiles(weights.tocsc(), bayes.baseline)

    def held_out(self, fold: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Values of the rows in `folds`, each from the rows of all other folds."""
        values = np.empty((len(fold), self.rows.class_count), np.float32)
        for held in folds:
            values[fold == held] = self.fit(fold != held).values([self.ngrams[fold == held]], self.rows.backend)
        return values[np.isin(fold, folds)]

    def _opinions(self, training: np.ndarray) -> tuple[Profiles, Profiles]:
        chosen, count = np.flatnonzero(training), self.rows.class_count
        members = np.ones(len(chosen), np.float32), (self.rows.classes[chosen], chosen)
        totals = (sparse.csr_matrix(members, (count, len(training))) @ self.ngrams).maximum(0)
        overall, masses = totals.sum(axis=0).A1, totals.sum(axis=1).A1
        # Each class is smoothed towards the whole corpus, by as much weight as an average class has.
        bayes = totals.copy()
        bayes.data = np.log1p(count * totals.data / overall[totals.indices])
        baseline = -np.log1p(count * masses / max(masses.sum(), 1e-9))
        centroids = sparse.diags(1 / np.sqrt(np.maximum(squared_lengths(totals), 1e-18))) @ totals
        seen = sparse.csr_matrix(overall > 0, dtype=np.float32)
        return (
            Profiles(sparse.vstack([bayes, seen], "csr", np.float32), baseline),
            Profiles(sparse.vstack([centroids, 0 * seen], "csr", np.float32), 0 * baseline),
        )


def _ngrams(views: Sequence[Any]) -> sparse.csr_matrix:
    return sparse.hstack([view for view in views if sparse.issparse(view)], "csr")
