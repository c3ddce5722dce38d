"""Linear rules that give any document its cluster, so that a model need hold no documents."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.engine.search import SearchResult
from swarmtext.topics.algebra import entry_rows, one_hot, ridge, with_data
from swarmtext.topics.fitness import cluster_gains

KEPT_SHARE = 0.25
_BEST_SHARE = 0.6  # of those, without a mask
PENALTY = 1.0
DENSE_SCALE = 5  # an encoder tells close topics apart by small differences, which the penalty would flatten


class Clustering(NamedTuple):
    """The sample's clusters, and a linear rule on a few terms that repeats them."""

    labels: np.ndarray
    terms: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    search: SearchResult
    points: Array
    kmeans_library: str


def vocabulary(weights: sparse.csr_matrix, labels: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """At most a quarter of the terms: the mask's, then those that most set the clusters apart.

    Among the latter, a term goes first if it is the best one of a document that has none of the mask's.
    """
    gains, rows = cluster_gains(weights, labels), entry_rows(weights)
    mask = (
        np.argsort(np.argsort(-gains, kind="stable")) < _BEST_SHARE * KEPT_SHARE * len(gains) if mask is None else mask
    )
    termless = (weights @ mask.astype(np.float32) == 0)[rows]
    rows, terms = rows[termless], weights.indices[termless]
    order = np.lexsort((-gains[terms], rows))
    covers = np.bincount(terms[order][np.unique(rows[order], return_index=True)[1]], minlength=len(gains))
    ranking = np.lexsort((-gains, -covers, ~mask))
    return np.sort(ranking[: max(1, int(KEPT_SHARE * len(gains)))])


def repeated(rows: sparse.csr_matrix, copies: np.ndarray) -> sparse.csr_matrix:
    """Rows that count in a sum of squares as so many copies would."""
    return with_data(rows, rows.data * np.sqrt(copies)[entry_rows(rows)])


def fitted_rule(
    rows: sparse.csr_matrix, dense: np.ndarray, labels: np.ndarray, k: int, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases whose largest score repeats these labels as well as a ridge regression can."""
    members = one_hot(labels, k)
    bias = members.mean(axis=0)
    penalty = PENALTY * min(1.0, len(labels) / (20 * k))  # or else a cluster of a few documents loses to its bias
    roots, centre = np.sqrt(copies)[:, None], dense.mean(axis=0)
    weights = ridge(repeated(rows, copies), DENSE_SCALE * (dense - centre) * roots, (members - bias) * roots, penalty)
    weights[rows.shape[1] :] *= DENSE_SCALE
    return weights, bias - centre @ weights[rows.shape[1] :]


def nearest_centre_rule(rows: sparse.csr_matrix, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """K-means' own rule: the nearest centre is the one with the largest x.c - c.c / 2."""
    members = one_hot(labels, k)
    centres = rows.T @ members / np.maximum(members.sum(axis=0), 1)
    return centres, -(centres**2).sum(axis=0) / 2
