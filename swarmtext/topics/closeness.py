"""Tells the documents that fit no topic: they lie far from every topic's centre."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.topics.algebra import one_hot

_MARKED_SHARE = 0.02  # of the documents that are above the floor
_FLOOR, _CEILING = 0.1, 0.6  # as shares of the mean closeness: of all documents, and of a topic's own


@dataclass(frozen=True)
class Closeness:
    """A cosine on the terms, plus one on the encoder's vectors if there are any."""

    centres: np.ndarray  # (terms + the encoder's dimensions, k)
    offsets: np.ndarray  # (k,): they take off what all the encoder's vectors share
    least: np.ndarray  # (k,)

    def __call__(self, rows: sparse.csr_matrix, encoded: np.ndarray | None, backend: Backend) -> np.ndarray:
        """To the nearest centre. `rows` would have unit length with the terms that the model did not keep."""
        cosines = backend.linear_scores(rows, self.centres[: rows.shape[1]]) + self.offsets
        return (cosines if encoded is None else cosines + encoded @ self.centres[rows.shape[1] :]).max(axis=1)

    def with_clusters(self, kept: np.ndarray) -> Self:
        return replace(self, centres=self.centres.take(kept, 1), offsets=self.offsets[kept], least=self.least[kept])


def fit_closeness(
    rows: sparse.csr_matrix, encoded: np.ndarray | None, labels: np.ndarray, copies: np.ndarray, backend: Backend
) -> Closeness:
    """Every cluster has a row."""
    members = one_hot(labels, labels.max() + 1) * copies[:, None]
    sums = rows.T @ members
    # Less one typical entry, so that a word which only one document has brings it no closer.
    centres = _unit_columns(np.maximum(sums - 1.001 * (rows.power(2).T @ members) / np.maximum(sums, 1e-9), 0))
    offsets = np.zeros(members.shape[1], np.float32)
    if encoded is not None:
        meanings = _unit_columns((encoded - encoded.mean(axis=0)).T @ members)
        centres, offsets = np.vstack([centres, meanings]), -encoded.mean(axis=0) @ meanings
    closeness = Closeness(centres, offsets, offsets)
    values = np.maximum(closeness(rows, encoded, backend), 0)
    usual = np.quantile(values[values >= _FLOOR * values.mean()], _MARKED_SHARE)
    means = np.bincount(labels, values) / np.bincount(labels)
    return replace(closeness, least=np.minimum(usual, _CEILING * means).astype(np.float32))


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    return (matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-9)).astype(np.float32)
