"""The mayfly paper's own pipeline: tf * log(n / df), a search on MAD from random masks, then K-means++."""

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Backend
from swarmtext.engine.resuming import resumable
from swarmtext.engine.search import SearchResult, search
from swarmtext.engine.settings import Swarm
from swarmtext.engine.watch import Watch
from swarmtext.text.weighting import TfIdf
from swarmtext.topics.algebra import unit_length, with_data
from swarmtext.topics.fitness import MeanAbsoluteDifference
from swarmtext.topics.selection import STAGE

KMEANS_STARTS = 10


def paper_weights(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    idf = TfIdf(smooth=False).idf(counts.getnnz(axis=0), counts.shape[0])
    return with_data(counts, counts.data.astype(np.float32) * idf[counts.indices])


def paper_search(weights: sparse.csr_matrix, swarm: Swarm, backend: Backend, watch: Watch) -> SearchResult:
    memory_budget.check_population(swarm.population, weights.shape, backend)
    optimizer = swarm.launch(weights.shape[1], backend)
    with resumable(MeanAbsoluteDifference(weights, backend), watch, backend) as fitness:
        return search(optimizer, fitness, watch=watch, stage=STAGE)


def paper_kmeans(weights: sparse.csr_matrix, k: int, backend: Backend, seed: int) -> np.ndarray:
    """K-means++ on rows of unit length. The paper names no distance; without this, long documents form the clusters."""
    memory_budget.check_dense_kmeans(weights.shape, backend, remedy="Use the default preset.")
    points = backend.to_device(unit_length(weights).astype(np.float32).toarray())
    return backend.to_host(backend.kmeans(points, k, KMEANS_STARTS, seed))
