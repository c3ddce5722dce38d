"""Class profiles: a second classifier, whose values are added to the SVM's with a weight that the search tunes.

An SVM learns from the rows near a boundary, and a small class has few. Naive Bayes and the nearest centroid learn
from every row and make other mistakes. Both are linear in the n-gram weights, so one matrix holds their sum.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.routing.pool import all_ngrams
from swarmtext.routing.problem import TrainingSet

# Each classifier is scaled so that, on held-out rows, its top class leads the mean by this much.
_LEAD, _LEAD_WITH_POOL = 0.5, 1.0
_SCALE_STRIDE = 5
_RESIDUE = 1e-9
_DENSE_UP_TO = 16


@dataclass(frozen=True)
class Profiles:
    weights: sparse.csc_matrix  # (classes + 1, n-grams); the last row marks the n-grams that training saw
    baseline: np.ndarray  # what each unit of those n-grams adds to each class

    def values(self, views: Sequence[Any], backend: Backend) -> np.ndarray:
        sums = backend.to_host(backend.products(all_ngrams(views), self.weights))
        return _centred(sums[:, :-1] + sums[:, -1:] * self.baseline)


class SecondOpinionFitter(ABC):
    rows: TrainingSet

    @abstractmethod
    def fit(self, weight: float) -> Any: ...

    @abstractmethod
    def values(self, held: np.ndarray) -> np.ndarray:
        """The values of the rows that `held` marks, from all other rows."""

    def held_out(self, fold: np.ndarray) -> np.ndarray:
        """Each row's values, from the rows of all other folds."""
        values = np.empty((len(fold), self.rows.problem_count), np.float32)
        for held in np.unique(fold):
            values[fold == held] = self.values(fold == held)
        return values

    def _shares(self) -> sparse.csr_matrix:
        """Shape (classes, rows). In float64, so that taking rows off a total again leaves no residue that matters."""
        return self.rows.members @ sparse.diags(self.rows.weights.astype(float))


class ProfileFitter(SecondOpinionFitter):
    """The pool's texts count too, each under its guessed class."""

    def __init__(self, rows: TrainingSet) -> None:
        self.rows, self.ngrams = rows, all_ngrams(rows.views)
        if rows.pool:
            self.ngrams = sparse.vstack([self.ngrams, rows.pool.ngrams], "csr")
        self.shares = self._shares_without(np.zeros(len(rows), bool))
        self.totals = (self.shares @ self.ngrams).T.tocsr()
        self.sums = _sums(self.totals)
        leads = [part.max(axis=1).mean() for part in self._held_out_parts(np.arange(len(rows)) % _SCALE_STRIDE == 0)]
        wanted = _LEAD_WITH_POOL if rows.pool else _LEAD
        self.scales = [wanted / float(lead) if lead > 1e-6 else 0.0 for lead in leads]

    def fit(self, weight: float) -> Profiles:
        bayes, centroids, seen, baseline = _weights(self.totals, self.sums)
        blend = self.scales[0] * bayes + self.scales[1] * centroids
        weights = sparse.hstack([blend, sparse.csr_matrix(self.scales[0] * seen[:, None])], "csr", np.float32)
        return Profiles(weight * weights.T, baseline)

    def values(self, held: np.ndarray) -> np.ndarray:
        bayes, centroids = self._held_out_parts(held)
        return self.scales[0] * bayes + self.scales[1] * centroids

    def _shares_without(self, held: np.ndarray) -> sparse.csr_matrix:
        own, pool = self._shares() @ sparse.diags(1.0 - held), self.rows.pool
        return sparse.hstack([own, self.rows.targets.problems[pool.guesses(held)].T], "csr") if pool else own

    def _held_out_parts(self, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The totals lose the held rows, and guesses change. That needs only the n-grams of the rows concerned."""
        lost = self.shares - self._shares_without(held)
        concerned = np.union1d(np.flatnonzero(held), lost.indices)
        ngrams, present = used_columns(self.ngrams[concerned])
        before, part = self.totals[present], ngrams[np.searchsorted(concerned, np.flatnonzero(held))]
        after = before - (lost[:, concerned] @ ngrams).T.tocsr()
        bayes, centroids, seen, baseline = _weights(after, self.sums - _sums(before) + _sums(after))
        by_bayes, by_centroids = (_product(part, weights, self.rows.backend) for weights in (bayes, centroids))
        return _centred(by_bayes + np.outer(part @ seen, baseline)), _centred(by_centroids)


def _sums(totals: sparse.csr_matrix) -> np.ndarray:
    """Each class's mass, and its squared length."""
    weights = np.maximum(totals.data, 0)
    return np.stack([np.bincount(totals.indices, amount, totals.shape[1]) for amount in (weights, weights**2)])


def _weights(totals: sparse.csr_matrix, sums: np.ndarray) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    """The weights of naive Bayes and of the centroids, the n-grams seen, and naive Bayes's baseline."""

    def shaped(weights: np.ndarray) -> sparse.csr_matrix:
        return sparse.csr_matrix((weights, totals.indices, totals.indptr), totals.shape)

    (masses, squares), count = np.maximum(sums, 0), totals.shape[1]
    weights = np.where(totals.data > _RESIDUE, totals.data, 0).astype(np.float32)
    overall = shaped(weights) @ np.ones(count, np.float32)
    # Each class is smoothed towards the whole corpus, by as much weight as an average class has.
    bayes = np.log(1 + count * weights / np.repeat(np.maximum(overall, _RESIDUE), np.diff(totals.indptr)))
    baseline = -np.log1p(count * masses / max(masses.sum(), _RESIDUE))
    centroids = weights * (np.maximum(squares, _RESIDUE) ** -0.5).astype(np.float32)[totals.indices]
    return shaped(bayes), shaped(centroids), (overall > 0).astype(np.float32), baseline


def _product(rows: sparse.csr_matrix, weights: sparse.csr_matrix, backend: Backend) -> np.ndarray:
    # Dense weights are several times faster to apply, until the classes are so many that nearly all are zero.
    dense = weights.shape[0] * weights.shape[1] <= _DENSE_UP_TO * weights.nnz
    return rows @ weights.toarray() if dense else backend.to_host(backend.products(rows, weights.T))


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=1, keepdims=True)


def used_columns(rows: sparse.csr_matrix) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The matrix without its empty columns, and a mask of those that it keeps."""
    used = np.zeros(rows.shape[1], bool)
    used[rows.indices] = True
    columns = np.cumsum(used, dtype=np.int32) - 1
    return sparse.csr_matrix((rows.data, columns[rows.indices], rows.indptr), (rows.shape[0], used.sum())), used
