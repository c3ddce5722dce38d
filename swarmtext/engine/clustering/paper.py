"""The mayfly paper's own pipeline: tf * log(n / df), a search on MAD from random masks, then K-means++."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Backend
from swarmtext.engine.clustering.fitness import MeanAbsoluteDifference, with_data
from swarmtext.engine.optimizers.base import Optimizer
from swarmtext.engine.search import Objective, SearchResult, search
from swarmtext.engine.watch import Watch

POPULATION = 40
ITERATIONS = 500
KMEANS_STARTS = 10


@dataclass
class PaperClusters:
    labels: np.ndarray  # (documents,)
    mask: np.ndarray  # (terms,) bool
    search: SearchResult


def paper_idf(counts: sparse.csr_matrix) -> np.ndarray:
    return np.log(counts.shape[0] / np.maximum(counts.getnnz(axis=0), 1)).astype(np.float32)


def paper_weights(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    return with_data(counts, counts.data.astype(np.float32) * paper_idf(counts)[counts.indices])


def paper_search(
    weights: sparse.csr_matrix,
    optimizer: type[Optimizer],
    backend: Backend,
    *,
    seed: int = 0,
    population: int | None = None,
    iterations: int | None = None,
    evaluations: int | None = None,
    fitness: Objective | None = None,
    watch: Watch | None = None,
) -> SearchResult:
    swarm = optimizer(
        weights.shape[1], population or POPULATION, iterations or ITERATIONS, seed=seed, xp=backend.xp, paper=True
    )
    fitness = fitness or MeanAbsoluteDifference(weights, backend)
    return search(swarm, fitness, evaluations=evaluations, watch=watch, stage="Selecting terms")


def paper_kmeans(weights: sparse.csr_matrix, k: int, backend: Backend, seed: int) -> np.ndarray:
    """K-means++ on rows of unit length. The paper names no distance; without this, long documents form the clusters."""
    points = backend.to_device(normalize(weights).astype(np.float32).toarray())
    return backend.to_host(backend.kmeans(points, k, KMEANS_STARTS, seed))


def paper_clusters(
    weights: sparse.csr_matrix, k: int, optimizer: type[Optimizer], backend: Backend, *, seed: int = 0, **options: Any
) -> PaperClusters:
    """`weights` come from `paper_weights`, and `options` are those of `paper_search`."""
    result = paper_search(weights, optimizer, backend, seed=seed, **options)
    mask = backend.to_host(result.best)
    return PaperClusters(paper_kmeans(weights[:, mask], k, backend, seed), mask, result)
