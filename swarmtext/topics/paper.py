"""The mayfly paper's own pipeline: tf * log(n / df), a search on MAD from random masks, then K-means++."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Backend
from swarmtext.engine.resuming import resumable
from swarmtext.engine.search import SearchResult, search
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.text.counts import inverse_frequency
from swarmtext.topics.algebra import with_data
from swarmtext.topics.fitness import MeanAbsoluteDifference
from swarmtext.topics.selection import STAGE, Swarm, check_room

POPULATION = 40
ITERATIONS = 500
KMEANS_STARTS = 10
KMEANS_BYTES_AN_ENTRY = 12  # the dense float32 rows, and the library's copies


def paper_weights(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    idf = inverse_frequency(counts.getnnz(axis=0), counts.shape[0], paper=True)
    return with_data(counts, counts.data.astype(np.float32) * idf[counts.indices])


def paper_search(weights: sparse.csr_matrix, swarm: Swarm, backend: Backend, watch: Watch) -> SearchResult:
    population, iterations = swarm.population or POPULATION, swarm.iterations or ITERATIONS
    check_room(population, weights.shape[1], backend, weights.shape[0])
    optimizer = swarm.launch(weights.shape[1], population, iterations, backend, paper=True)
    with resumable(MeanAbsoluteDifference(weights, backend), watch, backend) as fitness:
        return search(optimizer, fitness, watch=watch, stage=STAGE)


def paper_kmeans(weights: sparse.csr_matrix, k: int, backend: Backend, seed: int) -> np.ndarray:
    """K-means++ on rows of unit length. The paper names no distance; without this, long documents form the clusters."""
    if KMEANS_BYTES_AN_ENTRY * weights.shape[0] * weights.shape[1] > backend.free_memory():
        raise InputError(
            f"The paper's K-means++ on {weights.shape[0]:,} documents and {weights.shape[1]:,} terms does not fit in "
            "the free memory. Use the default preset."
        )
    points = backend.to_device(normalize(weights).astype(np.float32).toarray())
    return backend.to_host(backend.kmeans(points, k, KMEANS_STARTS, seed))
