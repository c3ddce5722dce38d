"""The mayfly paper's own pipeline: tf * log(n / df), a search on MAD from random masks, then K-means++."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Backend
from swarmtext.engine.clustering.algebra import with_data
from swarmtext.engine.clustering.fitness import MeanAbsoluteDifference
from swarmtext.engine.clustering.selection import STAGE, Swarm, resumable
from swarmtext.engine.search import SearchResult, search
from swarmtext.engine.watch import Watch

POPULATION = 40
ITERATIONS = 500
KMEANS_STARTS = 10


def paper_idf(counts: sparse.csr_matrix) -> np.ndarray:
    return np.log(counts.shape[0] / np.maximum(counts.getnnz(axis=0), 1)).astype(np.float32)


def paper_weights(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    return with_data(counts, counts.data.astype(np.float32) * paper_idf(counts)[counts.indices])


def paper_search(weights: sparse.csr_matrix, swarm: Swarm, backend: Backend, watch: Watch) -> SearchResult:
    population, iterations = swarm.population or POPULATION, swarm.iterations or ITERATIONS
    optimizer = swarm.optimizer(weights.shape[1], population, iterations, seed=swarm.seed, xp=backend.xp, paper=True)
    fitness = resumable(MeanAbsoluteDifference(weights, backend), watch, backend)
    return search(optimizer, fitness, watch=watch, stage=STAGE)


def paper_kmeans(weights: sparse.csr_matrix, k: int, backend: Backend, seed: int) -> np.ndarray:
    """K-means++ on rows of unit length. The paper names no distance; without this, long documents form the clusters."""
    points = backend.to_device(normalize(weights).astype(np.float32).toarray())
    return backend.to_host(backend.kmeans(points, k, KMEANS_STARTS, seed))
