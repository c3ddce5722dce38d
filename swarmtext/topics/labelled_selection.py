"""Selects a given number of columns for predicting a label. Here the search alone makes the result."""

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend, squared_lengths
from swarmtext.engine.resuming import resumable
from swarmtext.engine.search import SearchResult
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError, check_count
from swarmtext.topics.selection import STAGE, lowest, noisy_ranks, resized, search_from
from swarmtext.topics.settings import TopicSettings

MOST_FEATURES = 1000  # a candidate takes time by their cube
_LEAST_POOL, _POOL_A_FEATURE = 600, 4
_FAR_SHARE = 0.99  # of a column's squares. If its mean makes up more, it lies far from zero.
_PENALTY_ROWS = 8  # a column's ridge, as so many of its filled rows. It holds back terms of a few documents.


class ExplainedVariance:
    """The share of the classes' variance that a ridge regression on a mask's columns explains.

    Unlike a score of single columns, it gives nothing for a column that repeats another. No column's scale matters.
    """

    def __init__(self, matrix: Array, classes: np.ndarray, backend: Backend) -> None:
        self._xp, (columns, self._crossed, _) = backend.xp, _scaled(matrix, classes)
        means = np.ravel(columns.mean(axis=1, dtype=float))
        gram = backend.to_host(backend.products(columns, columns)) - len(classes) * np.outer(means, means)
        self._gram, self._crossed = map(backend.to_device, (gram + _PENALTY_ROWS * np.eye(len(gram)), self._crossed))

    def __call__(self, masks: Array) -> Array:
        """The masks are all of one size."""
        xp = self._xp
        kept = xp.nonzero(masks)[1].reshape(len(masks), -1)
        crossed = self._crossed[kept]
        return (xp.linalg.solve(self._gram[kept[:, :, None], kept[:, None]], crossed) * crossed).sum(axis=(1, 2))


def _near_zero(matrix: Array) -> Array:
    """The columns as rows. Single precision would lose the spread of one that lies far from zero, such as a year.

    Of a sparse matrix only those are centred. They are nearly full, so it stays sparse.
    """
    if not sparse.issparse(matrix):
        return (matrix - matrix.mean(axis=0)).T
    columns, count = sparse.csr_matrix(matrix.T, dtype=float), matrix.shape[0]
    means = np.ravel(columns.mean(axis=1))
    means[count * means**2 < _FAR_SHARE * squared_lengths(columns)] = 0
    return columns - sparse.csr_matrix(means[:, None]) @ sparse.csr_matrix(np.ones(count))


def _scaled(matrix: Array, classes: np.ndarray) -> tuple[Array, np.ndarray, np.ndarray]:
    """The columns as rows, their products with the classes, and what each explains alone.

    A column is scaled until its squares about its mean sum to the number of its filled rows.
    """
    filled, count = np.ravel((matrix != 0).sum(axis=0)), len(classes)
    columns = _near_zero(matrix)
    spreads = squared_lengths(columns) - np.ravel(columns.sum(axis=1)) ** 2 / count
    scales = np.sqrt(filled / np.where(spreads > 1e-12 * squared_lengths(columns), spreads, np.inf))
    columns = (sparse.diags(scales) @ columns).astype(np.float32)
    shares, members = np.bincount(classes) / count, sparse.csr_matrix((np.ones(count), (np.arange(count), classes)))
    totals = sparse.csr_matrix(columns @ members).toarray()
    crossed = (totals - totals.sum(axis=1, keepdims=True) * shares) / np.sqrt(count * (1 - shares @ shares))
    return columns, crossed, np.square(crossed).sum(axis=1) / (filled + _PENALTY_ROWS)


def select_for_label(
    matrix: Array, classes: np.ndarray, size: int, settings: TopicSettings, watch: Watch
) -> tuple[np.ndarray, SearchResult]:
    """Gives a mask of `size` columns, from among those that explain most alone."""
    backend, width = settings.backend, matrix.shape[1]
    check_count("n_features", size, 1)
    if size > min(width, MOST_FEATURES):
        raise InputError(
            f"n_features is {size:,}, and X has {width:,} feature(s). At most {MOST_FEATURES:,} are selected."
        )
    if not classes.any():
        raise InputError("y holds only one class, and selecting for a label needs at least two.")
    memory_budget.check_subsets(settings.swarm.population, size, backend)
    watch, alone = watch.tied_to(settings, matrix, classes, size), _scaled(matrix, classes)[2]
    pool = np.argsort(-alone, kind="stable")[: max(_LEAST_POOL, _POOL_A_FEATURE * size)]
    ranks = noisy_ranks(alone[pool], settings.swarm.population, np.random.default_rng(settings.swarm.seed))
    with resumable(ExplainedVariance(matrix[:, pool], classes, backend), watch, backend) as fitness:
        result = search_from(
            lowest(ranks, size), lambda masks: fitness(resized(backend.xp, masks, size)), settings, watch, STAGE
        )
    return np.isin(np.arange(width), pool[backend.to_host(resized(backend.xp, result.best[None], size)[0])]), result
