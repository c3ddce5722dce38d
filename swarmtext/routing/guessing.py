"""Guesses the classes of unlabelled texts from a few labelled ones, by kernel ridge regression.

Two short texts on one subject often share no word. Their positions among the topics of all the texts are close anyway.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend

_PENALTY = 0.5
_ENCODER_SHARE = 1.0  # beside the n-grams' 1 and the positions' 1
_ROWS_A_STRATUM, _MOST_STRATA = 20, 10


@dataclass(frozen=True)
class Kernel:
    """How alike two texts are, by their views and their positions."""

    views: Sequence[Array]
    positions: np.ndarray
    backend: Backend

    def columns(self, rows: np.ndarray) -> Array:
        """Shape (all texts, rows), on the device."""
        backend, ngram_views = self.backend, sum(map(sparse.issparse, self.views))
        total = backend.xp.exp(backend.products(self.positions, self.positions[rows]) - 1)
        for view in self.views:
            total += backend.products(view, view[rows]) * (1 / ngram_views if sparse.issparse(view) else _ENCODER_SHARE)
        return total


class Guesser:
    """`own` is the kernel among the labelled rows, and `classes` gives each one's class, of `count`."""

    def __init__(self, own: Array, classes: np.ndarray, count: int, backend: Backend) -> None:
        xp, self._backend = backend.xp, backend
        self._truth = backend.to_device((classes[:, None] == np.arange(count)).astype(np.float32))
        self._inverse = xp.linalg.inv(own + _PENALTY * xp.eye(len(own), dtype=xp.float32))
        self._weights = self._inverse @ self._truth

    def values(self, columns: Array, without: np.ndarray | None = None) -> np.ndarray:
        """Shape (texts, classes), as if the labelled rows numbered in `without` had never been given."""
        weights = self._weights
        if without is not None and len(without):
            held = self._backend.to_device(without)
            inverse = self._inverse[:, held]
            weights = weights - inverse @ self._backend.xp.linalg.solve(inverse[held], weights[held])
        return self._backend.to_host(columns @ weights)

    def left_out(self) -> np.ndarray:
        """Each labelled row's values, from all the others."""
        return self._backend.to_host(self._truth - self._weights / self._inverse.diagonal()[:, None])


def margins(values: np.ndarray) -> np.ndarray:
    second, top = np.partition(values, -2, axis=1)[:, -2:].T
    return top - second


def stands_for(own: np.ndarray, everyone: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A weight for each labelled row, with a mean of one, that makes them as hard as the whole input.

    This is post-stratification by margin. `own` holds theirs, and `everyone` those of texts with these `counts`.
    """
    strata = int(np.clip(len(own) // _ROWS_A_STRATUM, 1, _MOST_STRATA))
    edges = np.unique(np.quantile(own, np.arange(1, strata) / strata, method="lower"))
    edges = edges[edges < own.max()]  # so that no stratum lacks a labelled row
    stratum = np.searchsorted(edges, own)
    weights = (np.bincount(np.searchsorted(edges, everyone), counts) / np.bincount(stratum))[stratum]
    return weights / weights.mean()
