"""Cues: the second opinion for sets of classes, in place of the class profiles.

In a text about several things, one word can settle one of them, and a sum over all words drowns it. A class's cue is
the text's most telling n-gram: the largest share of an n-gram's training rows that have the class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.routing.pool import all_ngrams
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.profiles import ProfileFitter, SecondOpinionFitter, used_columns

_POWER = 16  # a norm this high is all but the maximum, and is a matrix product
_SMOOTHING, _LEAST_SHARE = 0.25, 0.05


@dataclass(frozen=True)
class Cues:
    powers: sparse.csc_matrix  # (classes, n-grams): the shares, raised to the power
    weight: float

    def values(self, views: Sequence[Any], backend: Backend) -> np.ndarray:
        return self.weight * backend.to_host(backend.products(all_ngrams(views).sign(), self.powers)) ** (1 / _POWER)


class CueFitter(SecondOpinionFitter):
    def __init__(self, rows: TrainingSet) -> None:
        self.rows, self.present = rows, all_ngrams(rows.views).sign()
        self.totals, self.counts = self._totals(self.present, slice(None)), rows.weights.astype(float) @ self.present

    def fit(self, weight: float) -> Cues:
        return _cues(self.totals, self.counts, weight)

    def values(self, held: np.ndarray) -> np.ndarray:
        part, columns = used_columns(self.present[held])
        counts = self.counts[columns] - self.rows.weights[held].astype(float) @ part
        return _cues(self.totals[columns] - self._totals(part, held), counts, 1.0).values([part], self.rows.backend)

    def _totals(self, ngrams: sparse.csr_matrix, among: Any) -> sparse.csr_matrix:
        return (self._shares()[:, among] @ ngrams).T.tocsr()


def _cues(totals: sparse.csr_matrix, counts: np.ndarray, weight: float) -> Cues:
    shares = sparse.diags(1 / (counts + _SMOOTHING)) @ totals
    shares.data = np.where(shares.data < _LEAST_SHARE, 0, shares.data**_POWER)
    shares.eliminate_zeros()
    return Cues(shares.astype(np.float32).T.tocsc(), weight)


def second_opinion(rows: TrainingSet) -> SecondOpinionFitter:
    return CueFitter(rows) if rows.targets.scheme.several else ProfileFitter(rows)
