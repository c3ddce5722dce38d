"""Fitted SVMs, as arrays. They give decision values, shape (rows, classes), on any backend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.routing.problem import squared_distances

_KERNEL_ENTRIES_AT_ONCE = 2**24


@dataclass(frozen=True)
class KernelSvm:
    support: list[Any]  # a matrix for each view; sparse ones are CSC, which is the order that products read
    gammas: np.ndarray
    multipliers: np.ndarray  # (support rows, classes)
    bias: np.ndarray
    unit_length: bool

    def values(self, views: Sequence[Any], backend: Backend) -> np.ndarray:
        step = max(1, _KERNEL_ENTRIES_AT_ONCE // max(1, len(self.multipliers)))
        # In float64, so that a row's answer does not depend on the batch that it came in.
        multipliers = backend.to_device(self.multipliers.astype(np.float64))
        blocks = [
            backend.to_host(self._kernel([view[first : first + step] for view in views], backend) @ multipliers)
            for first in range(0, views[0].shape[0], step)
        ]
        return np.concatenate(blocks) + self.bias

    def word_contributions(self, views: Sequence[Any], winners: np.ndarray, backend: Backend) -> sparse.csr_matrix:
        """For each entry of the first view, its weight times the slope of the winner's decision value."""
        influence = (backend.to_host(self._kernel(views, backend)) + 1) * self.multipliers[:, winners].T
        contributions = views[0].copy()
        for row, weights in enumerate(influence):
            entries = slice(*contributions.indptr[row : row + 2])
            contributions.data[entries] *= weights @ self.support[0][:, contributions.indices[entries]]
        return contributions

    def _kernel(self, views: Sequence[Any], backend: Backend) -> Any:
        """The RBF kernel less one, as the solvers have it."""
        exponent = backend.xp.zeros((views[0].shape[0], len(self.multipliers)), backend.xp.float32)
        for view, support, gamma in zip(views, self.support, self.gammas.tolist(), strict=True):
            if gamma and len(self.multipliers):
                distances = squared_distances(view, support, backend, self.unit_length)
                distances *= gamma
                exponent -= distances
        return backend.xp.expm1(exponent, out=exponent)


@dataclass(frozen=True)
class LinearSvm:
    columns: list[np.ndarray]  # those of each view that have weights
    weights: list[np.ndarray]  # (those columns, classes) for each view
    bias: np.ndarray

    def values(self, views: Sequence[Any], backend: Backend) -> np.ndarray:
        parts = zip(views, self.columns, self.weights, strict=True)
        return sum(view[:, columns] @ weights for view, columns, weights in parts) + self.bias.astype(np.float64)

    def word_contributions(self, views: Sequence[Any], winners: np.ndarray, backend: Backend) -> sparse.csr_matrix:
        entries = views[0][:, self.columns[0]].tocoo()
        contributions = entries.data * self.weights[0][entries.col, winners[entries.row]]
        return sparse.csr_matrix((contributions, (entries.row, self.columns[0][entries.col])), views[0].shape)


Svm = KernelSvm | LinearSvm
